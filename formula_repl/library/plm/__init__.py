"""Linear models for panel data, from the package plm."""

PACKAGE = "plm"
PASSES_ON = ("nlme::fixef", "nlme::ranef", "sandwich::vcovHC")
