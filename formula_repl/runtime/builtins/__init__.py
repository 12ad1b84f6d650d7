"""Python functions that R code can call."""
