"""Formulas, their terms and frames, and how variables are coded."""
