"""Curves through a scatter of points."""
