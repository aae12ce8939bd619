"""Train one text classifier, then choose at prediction time how many words it reads."""

__version__ = "0.1.0"
