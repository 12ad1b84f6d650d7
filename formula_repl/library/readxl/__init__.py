"""The readxl package."""

PACKAGE = "readxl"
