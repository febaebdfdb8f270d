"""Tallies to figures: values, intervals and tests. No I/O."""
