"""Tasks, settings, records, predictions and the stored formats. No torch, no AllenNLP."""
