"""The stargazer package: tables of models and of data."""

PACKAGE = "stargazer"
