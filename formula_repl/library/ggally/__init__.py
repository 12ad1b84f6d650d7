"""GGally: a matrix of plots."""

PACKAGE = "GGally"
PASSES_ON = ("magrittr::%>%",)
ATTACHES = ("ggplot2",)
