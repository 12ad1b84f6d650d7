"""Counts with an estimated theta: `glm.nb`."""
