"""`monitor`: a signed model on new rows, set against the profile in its report."""
