"""The numbers of the confidence section."""
