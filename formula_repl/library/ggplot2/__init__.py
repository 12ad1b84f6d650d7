"""ggplot2: plots described in layers."""

PACKAGE = "ggplot2"
PASSES_ON = ("grid::unit", "grid::arrow", "scales::alpha", "rlang")
