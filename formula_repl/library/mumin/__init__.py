"""The MuMIn package: the criterion for small samples."""

PACKAGE = "MuMIn"
