"""The forest that is fitted when no model is given."""
