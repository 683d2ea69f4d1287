"""The adverse factors of every row of a table."""
