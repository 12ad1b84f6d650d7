"""Regression that resists outliers: `rlm`."""
