"""The texreg package: tables of models."""

PACKAGE = "texreg"
