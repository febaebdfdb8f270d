"""Help beside the gate. Nothing here decides a verdict."""
