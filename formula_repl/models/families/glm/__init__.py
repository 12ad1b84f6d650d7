"""The generalized linear model."""
