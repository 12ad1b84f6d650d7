"""The kableExtra package: the looks of a table."""

PACKAGE = "kableExtra"
PASSES_ON = ("magrittr::%>%", "knitr::kable")
