"""Regression with factors of many levels, which are absorbed rather than given columns."""
