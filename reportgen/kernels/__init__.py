"""Compiled tree walks: arrays in, arrays out. Nothing here knows a model library or pandas."""
