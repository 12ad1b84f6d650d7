"""The broom.mixed package: mixed models as tibbles."""

PACKAGE = "broom.mixed"
PASSES_ON = ("broom::tidy", "broom::glance", "broom::augment")
