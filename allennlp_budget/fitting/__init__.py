"""The steps of training that need no gradient. No torch, no AllenNLP."""
