"""Stages, the cascade and exported folders. No torch, no AllenNLP."""
