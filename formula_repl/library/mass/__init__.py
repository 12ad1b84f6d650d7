"""Functions from the MASS package."""

PACKAGE = "MASS"
