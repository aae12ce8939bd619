"""Whether `max_drop` and `max_error` hold, and what they cost."""
