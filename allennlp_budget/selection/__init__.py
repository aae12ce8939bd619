"""Budgets, rankings and the cut. No torch, no AllenNLP."""
