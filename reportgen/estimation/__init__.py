"""Numbers computed from a sample of rows, with their sampling errors. `metrics` and `stats` make them public."""
