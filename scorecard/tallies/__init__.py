"""Items to sums per bucket, batch by batch or across a cluster. `run.read_run` is the way in."""
