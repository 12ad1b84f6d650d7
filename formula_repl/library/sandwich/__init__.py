"""Robust covariances of coefficients, from the package sandwich."""

PACKAGE = "sandwich"
