"""Predictions, comparisons and slopes in the response's units, from the package marginaleffects."""

PACKAGE = "marginaleffects"
