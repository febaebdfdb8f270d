"""Metric definitions. Each turns rows into numbers, and says how sums of those give its value."""

from scorecard.metrics import classification, numeric  # noqa: F401  (importing registers them)
