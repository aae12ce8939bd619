"""Whole corpora: `filter` beside datatrove, and `label` beside BARGAIN."""
