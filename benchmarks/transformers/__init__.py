"""Budgets on transformers, beside stock AllenNLP and a plain int8 export."""
