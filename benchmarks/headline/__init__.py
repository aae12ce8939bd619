"""Accuracy against speed, from raw text to label, beside what a user would pick instead."""
