"""The AICcmodavg package: the criterion for small samples."""

PACKAGE = "AICcmodavg"
PASSES_ON = ("MuMIn::AICc",)
