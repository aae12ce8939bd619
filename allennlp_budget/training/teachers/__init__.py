"""The teachers that a config can name. Each kind is one file."""
