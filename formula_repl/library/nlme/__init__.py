"""The nlme package: mixed models and least squares with correlated or unequal residuals."""

PACKAGE = "nlme"
