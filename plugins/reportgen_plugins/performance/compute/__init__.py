"""The numbers of the performance section."""
