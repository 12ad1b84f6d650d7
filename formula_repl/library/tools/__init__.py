"""R's tools package."""

PACKAGE = "tools"
