"""Functions from the mgcv package."""

PACKAGE = "mgcv"
