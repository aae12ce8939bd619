"""Words and their offsets. No torch, no AllenNLP."""
