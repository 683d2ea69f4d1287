"""What the confidence section shows."""
