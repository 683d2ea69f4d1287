"""The numbers of the swaps section."""
