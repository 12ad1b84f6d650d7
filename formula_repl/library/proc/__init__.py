"""The pROC package: ROC curves and the areas under them."""

PACKAGE = "pROC"
