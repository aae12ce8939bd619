"""`allennlp-budget train` as a newcomer runs it, beside what they might build instead."""
