"""Functions of R's grDevices package."""

PACKAGE = "grDevices"
