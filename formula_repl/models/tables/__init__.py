"""Several fits side by side: the one value that every layout of a table of models reads."""
