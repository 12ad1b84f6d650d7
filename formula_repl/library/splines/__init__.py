"""Functions from the splines package."""

PACKAGE = "splines"
