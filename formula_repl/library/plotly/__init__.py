"""plotly: interactive plots."""

PACKAGE = "plotly"
PASSES_ON = ("magrittr::%>%", "dplyr", "graphics::layout", "ggplot2::last_plot")
ATTACHES = ("ggplot2",)
