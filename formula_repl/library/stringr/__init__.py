"""The stringr package."""

PACKAGE = "stringr"
PASSES_ON = ("magrittr::%>%",)
