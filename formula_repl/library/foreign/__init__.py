"""The foreign package."""

PACKAGE = "foreign"
