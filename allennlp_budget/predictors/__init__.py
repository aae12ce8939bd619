"""Predictors for `allennlp predict`."""
