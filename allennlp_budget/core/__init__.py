"""Words, rankings, the cut and fragments. No torch, no AllenNLP."""
