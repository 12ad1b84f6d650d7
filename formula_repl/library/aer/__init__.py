"""Regression with instruments, from the package AER."""

PACKAGE = "AER"
ATTACHES = ("car", "lmtest", "sandwich", "survival")
