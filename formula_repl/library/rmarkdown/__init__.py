"""rmarkdown, which reports load. `rx render` does its work."""

PACKAGE = "rmarkdown"
