"""`allennlp-budget filter`: score each row of many shards, and keep the best."""
