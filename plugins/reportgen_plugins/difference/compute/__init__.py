"""The numbers of the difference section."""
