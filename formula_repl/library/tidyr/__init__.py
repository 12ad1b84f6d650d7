"""tidyr: reshaping, and missing values."""

PACKAGE = "tidyr"
PASSES_ON = ("magrittr::%>%", "tibble", "tidyselect")
