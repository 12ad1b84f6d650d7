"""Fits and tests as lines."""
