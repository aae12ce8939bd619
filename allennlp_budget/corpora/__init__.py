"""Jobs over a whole corpus: filtering its shards, and labelling it through a costly labeller."""
