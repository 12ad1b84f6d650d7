"""Each package's arrangement of a table of models."""
