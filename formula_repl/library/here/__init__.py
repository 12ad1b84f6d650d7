"""The here package."""

PACKAGE = "here"
