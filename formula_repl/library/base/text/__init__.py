"""Strings, and values written as text."""
