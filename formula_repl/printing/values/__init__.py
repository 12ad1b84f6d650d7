"""Vectors, lists and data frames as lines."""
