"""Functions of R's base package."""

PACKAGE = "base"
PASSES_ON = ("graphics::plot",)
