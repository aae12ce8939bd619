"""Word networks as look-ups: whatever depends on one word alone folds into its row of a table."""
