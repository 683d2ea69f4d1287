"""The calls that users make, each from its inputs to its result."""
