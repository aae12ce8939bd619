"""What the benchmarks share: one cache, one timer, the peers, and the form of a result."""
