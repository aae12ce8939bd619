"""The recipe, a run's folder, and the phases of Algorithm 1 (Parvez et al.)."""
