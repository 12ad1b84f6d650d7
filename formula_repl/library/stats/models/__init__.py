"""Fitting models, and what is done with a fit."""
