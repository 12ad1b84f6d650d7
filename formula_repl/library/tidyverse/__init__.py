"""The tidyverse: a name for loading its packages together."""

PACKAGE = "tidyverse"
ATTACHES = (
    "ggplot2",
    "tibble",
    "tidyr",
    "readr",
    "purrr",
    "dplyr",
    "stringr",
    "forcats",
    "lubridate",
)
