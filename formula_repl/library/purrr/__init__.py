"""purrr: a function applied to each element."""

PACKAGE = "purrr"
PASSES_ON = ("magrittr::%>%", "base::%||%", "rlang")
