"""thresholds.yaml: its schema, its reader, and what its rules mean for a cell."""
