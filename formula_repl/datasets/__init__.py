"""The shipped data sets, and those of R's packages."""
