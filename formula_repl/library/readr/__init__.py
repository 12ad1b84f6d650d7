"""The readr package."""

PACKAGE = "readr"
