"""Turns sections into charts, HTML, PDF and JSON."""
