"""Simultaneous tests and intervals, from the package multcomp."""

PACKAGE = "multcomp"
