"""Items to figures: tallies per bucket, then values, intervals and tests. No I/O."""
