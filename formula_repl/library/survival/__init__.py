"""Functions from the survival package."""

PACKAGE = "survival"
