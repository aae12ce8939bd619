"""Word budgets, as Parvez et al. measure them."""
