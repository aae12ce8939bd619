"""Word budgets against the baselines of Parvez et al., Table 1."""
