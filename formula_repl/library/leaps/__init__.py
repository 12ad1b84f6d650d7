"""leaps: the best subsets of predictors."""

PACKAGE = "leaps"
