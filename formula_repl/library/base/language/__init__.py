"""Functions, environments, conditions and code as data."""
