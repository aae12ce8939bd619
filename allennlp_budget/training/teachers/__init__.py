"""Texts in, probabilities out. Each kind of teacher is one file."""
