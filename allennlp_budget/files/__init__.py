"""Files, read as examples and written safely. No torch, no AllenNLP."""
