"""The broom package: fits and tests as tibbles."""

PACKAGE = "broom"
