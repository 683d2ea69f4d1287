"""The ways to get a model's numbers. Each says what it can do, so that no caller asks which one it is."""
