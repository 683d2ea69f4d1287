"""Plants known faults in real and synthetic data, and counts how many the report finds. See docs/findings.md."""

# Importing a module of cases registers its faults and controls.
from tests.testbed import fairness, faults  # noqa: F401
