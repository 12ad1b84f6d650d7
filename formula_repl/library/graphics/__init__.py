"""Functions of R's graphics package."""

PACKAGE = "graphics"
