"""grid: the lengths and arrowheads that ggplot2 takes."""

PACKAGE = "grid"
