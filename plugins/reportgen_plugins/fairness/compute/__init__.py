"""The numbers of the fairness section."""
