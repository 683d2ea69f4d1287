"""What cells mean: each column is surveyed from end to end, and only then read, one way throughout."""
