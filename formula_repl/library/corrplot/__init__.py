"""corrplot: a picture of a correlation matrix."""

PACKAGE = "corrplot"
