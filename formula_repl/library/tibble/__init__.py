"""tibble: data frames that print briefly."""

PACKAGE = "tibble"
PASSES_ON = ("magrittr::%>%",)
