"""Our own additions, for seeing what a fit means."""

PACKAGE = "rx"
