"""All that a config can name: readers, modules, selectors, models and predictors."""
