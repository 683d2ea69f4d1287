"""What the performance section shows."""
