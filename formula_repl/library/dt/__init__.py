"""The DT package: a data frame to browse."""

PACKAGE = "DT"
PASSES_ON = ("magrittr::%>%",)
