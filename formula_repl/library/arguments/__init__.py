"""Converters for the arguments that several packages take."""
