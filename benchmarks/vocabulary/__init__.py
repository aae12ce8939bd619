"""Accuracy against vocabulary size, for each way to choose the vocabulary."""
