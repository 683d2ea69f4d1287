"""A reader for each library's trees. Each takes a bare estimator and a few rows of the input that it gets."""
