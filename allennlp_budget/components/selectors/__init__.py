"""Ways to score words."""
