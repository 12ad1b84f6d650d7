"""The glue package."""

PACKAGE = "glue"
