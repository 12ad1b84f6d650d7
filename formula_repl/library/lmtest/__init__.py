"""Tests of linear models, from the package lmtest."""

PACKAGE = "lmtest"
