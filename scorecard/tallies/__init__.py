"""Items to sums per bucket. No I/O."""
