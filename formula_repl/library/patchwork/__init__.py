"""patchwork: ggplots joined with +, | and /."""

PACKAGE = "patchwork"
