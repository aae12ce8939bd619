"""Curves of accuracy, and the figures that sum them up. No torch, no AllenNLP."""
