"""Fits, and the statistics that are computed from them. No interpreter is needed."""
