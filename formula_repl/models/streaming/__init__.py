"""A linear or generalized linear fit to a dataset that is read by blocks."""
