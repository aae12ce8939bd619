"""From users' files to records. No torch, no AllenNLP."""
