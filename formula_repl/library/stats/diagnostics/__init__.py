"""Checks of a fit: its influential rows, aliased columns and plots."""
