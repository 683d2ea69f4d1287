"""One page about one row."""
