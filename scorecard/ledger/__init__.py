"""The signed, hash-chained history of baselines."""
