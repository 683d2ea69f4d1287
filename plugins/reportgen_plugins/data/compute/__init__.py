"""The numbers of the data section: a profile of each column, and tests of its missing values."""
