"""The performance package: measures and checks of a fit."""

PACKAGE = "performance"
