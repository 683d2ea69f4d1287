"""Turns a fitted model and its data into the report that a reviewer needs."""
