"""The knitr package: tables and the options of a report."""

PACKAGE = "knitr"
