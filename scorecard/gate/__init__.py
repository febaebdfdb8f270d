"""Comparisons and rules to verdicts. `decision.decide` is the way in. No I/O."""
