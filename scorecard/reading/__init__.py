"""Files to batches of columns. Nothing here knows a metric."""
