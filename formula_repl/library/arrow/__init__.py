"""The arrow package."""

PACKAGE = "arrow"
