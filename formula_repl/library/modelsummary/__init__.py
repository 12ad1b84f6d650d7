"""The modelsummary package: tables of models."""

PACKAGE = "modelsummary"
