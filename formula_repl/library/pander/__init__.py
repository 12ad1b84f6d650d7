"""The pander package: values as Markdown."""

PACKAGE = "pander"
