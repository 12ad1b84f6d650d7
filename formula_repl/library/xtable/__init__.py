"""The xtable package: data frames and results as LaTeX or HTML."""

PACKAGE = "xtable"
