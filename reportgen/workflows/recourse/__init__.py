"""What would have changed the decision: the smallest change that takes a row across the cut-off."""
