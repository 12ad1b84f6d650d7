"""Penalised regression splines, and the choice of how smooth they are."""
