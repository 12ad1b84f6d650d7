"""Minima, maxima and roots."""
