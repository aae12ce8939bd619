"""The server under load, and the bytes that the edge split saves."""
