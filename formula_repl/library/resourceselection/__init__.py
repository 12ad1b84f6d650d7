"""ResourceSelection: the Hosmer-Lemeshow test."""

PACKAGE = "ResourceSelection"
