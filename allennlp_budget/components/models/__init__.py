"""The budgeted model and its classifiers."""
