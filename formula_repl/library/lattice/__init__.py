"""lattice: a scatter plot for each slice of the data."""

PACKAGE = "lattice"
