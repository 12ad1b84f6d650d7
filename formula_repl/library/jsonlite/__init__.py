"""The jsonlite package."""

PACKAGE = "jsonlite"
