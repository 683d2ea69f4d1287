"""Tables and models from disk, and the baseline forest for a run without a model."""
