"""Reads a whole run, on one machine or on a cluster. `loading.read_run` is the way in."""
