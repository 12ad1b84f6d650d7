"""forcats: reordering the levels of a factor."""

PACKAGE = "forcats"
PASSES_ON = ("magrittr::%>%", "haven::as_factor")
