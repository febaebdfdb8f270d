"""What every stage uses: cells, errors, arrays, digests and threads. It imports no stage."""
