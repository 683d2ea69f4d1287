"""Plants known faults in real and synthetic data, and counts how many the report finds. See docs/findings.md."""
