"""The stages of Algorithm 1 (Parvez et al.)."""
