"""The server under load, the edge split's bytes, and ten times the rows."""
