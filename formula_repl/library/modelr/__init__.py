"""The modelr package: predictions and residuals as columns, and grids to predict on."""

PACKAGE = "modelr"
PASSES_ON = ("magrittr::%>%",)
