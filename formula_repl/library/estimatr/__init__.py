"""Regression with robust standard errors, from the package estimatr."""

PACKAGE = "estimatr"
PASSES_ON = ("broom::tidy", "broom::glance")
