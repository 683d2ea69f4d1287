"""A writer for each format. Each needs nothing but the `Document`."""
