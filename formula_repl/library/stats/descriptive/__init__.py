"""Summaries and smooths of data."""
