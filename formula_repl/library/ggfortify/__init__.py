"""The ggfortify package, which scripts load for `autoplot` of a fit."""

PACKAGE = "ggfortify"
PASSES_ON = ("ggplot2::autoplot",)
ATTACHES = ("ggplot2",)
