"""Where word vectors come from. Each source is one file."""
