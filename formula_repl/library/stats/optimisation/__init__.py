"""Minima, roots, integrals and derivatives."""
