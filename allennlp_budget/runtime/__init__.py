"""A trained model at work. It needs no torch until it opens an archive."""
