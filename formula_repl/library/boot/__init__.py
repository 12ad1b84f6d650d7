"""Functions of R's boot package."""

PACKAGE = "boot"
