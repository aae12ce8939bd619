"""From raw text to label on one thread, beside stock AllenNLP, TF-IDF and fastText."""
