"""Functions of R's stats package."""

PACKAGE = "stats"
