"""The stages: the linear one, a word network at a budget, and a transformer at a budget."""
