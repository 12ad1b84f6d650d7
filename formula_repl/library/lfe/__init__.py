"""Regression with fixed effects, from the package lfe."""

PACKAGE = "lfe"
