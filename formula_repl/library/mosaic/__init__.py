"""The mosaic package: summaries for teaching."""

PACKAGE = "mosaic"
ATTACHES = ("mosaicData", "ggplot2", "dplyr")
