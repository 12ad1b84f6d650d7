"""Functions of R's utils package."""

PACKAGE = "utils"
