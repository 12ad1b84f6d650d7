"""Data frames and tables of counts."""
