"""rlang: formulas as functions, and code passed on to a verb."""

PACKAGE = "rlang"
PASSES_ON = ("base::%||%",)
