"""Functions of R's magrittr package."""

PACKAGE = "magrittr"
