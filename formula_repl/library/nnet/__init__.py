"""Functions from the nnet package."""

PACKAGE = "nnet"
