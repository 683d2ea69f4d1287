"""Finds plugins, gives them their context and runs each in isolation."""
