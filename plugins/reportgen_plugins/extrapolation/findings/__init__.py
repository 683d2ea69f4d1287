"""What the extrapolation section says: its summary, its findings, and the phrases that both use."""
