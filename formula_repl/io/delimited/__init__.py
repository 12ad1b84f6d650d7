"""CSV files and their kin."""
