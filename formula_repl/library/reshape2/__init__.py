"""reshape2: between long and wide tables."""

PACKAGE = "reshape2"
