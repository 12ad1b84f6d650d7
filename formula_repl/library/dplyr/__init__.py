"""dplyr: verbs for data frames."""

PACKAGE = "dplyr"
PASSES_ON = (
    "magrittr::%>%",
    "tibble",
    "tidyselect",
    "rlang",
    "base::union",
    "base::intersect",
    "base::setdiff",
    "base::setequal",
    "ggplot2::vars",
)
