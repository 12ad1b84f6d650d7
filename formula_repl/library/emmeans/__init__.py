"""Marginal means and their contrasts, from the package emmeans."""

PACKAGE = "emmeans"
