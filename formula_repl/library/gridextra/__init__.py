"""gridExtra: several plots on a page."""

PACKAGE = "gridExtra"
