"""`allennlp-budget label`: every label of a corpus from few calls to a costly labeller."""
