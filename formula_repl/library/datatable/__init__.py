"""The data.table package: its reader alone."""

PACKAGE = "data.table"
PASSES_ON = ("reshape2::melt", "reshape2::dcast")
