"""Regression with fixed effects, from the package fixest."""

PACKAGE = "fixest"
PASSES_ON = ("nlme::fixef", "sandwich::estfun", "sandwich::bread")
