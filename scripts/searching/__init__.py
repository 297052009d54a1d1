"""Episodes, rival searchers and the peer for the search benchmarks."""
