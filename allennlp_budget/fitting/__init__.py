"""From labelled texts to an archive, with no config to write."""
