"""Tables and pictures of fits, from the package sjPlot."""

PACKAGE = "sjPlot"
