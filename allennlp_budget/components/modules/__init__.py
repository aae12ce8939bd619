"""Building blocks of the classifiers."""
