"""Figures to verdicts: the grid, its comparison with a baseline, and the rules. No I/O."""
