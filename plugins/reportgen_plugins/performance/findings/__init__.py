"""The findings of the performance section, and its summary."""
