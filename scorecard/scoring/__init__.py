"""A run to its grid: the value, interval and evidence of each figure. No I/O."""
