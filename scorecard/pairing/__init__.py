"""A run and its baseline to comparisons. These hold facts, and no verdict. No I/O."""
