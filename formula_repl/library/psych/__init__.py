"""psych: tables of descriptive statistics."""

PACKAGE = "psych"
