"""Examples as AllenNLP instances, whole or in fragments."""
