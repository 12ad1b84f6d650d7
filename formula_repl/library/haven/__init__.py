"""The haven package."""

PACKAGE = "haven"
