"""tidyselect: the language for choosing columns."""

PACKAGE = "tidyselect"
