"""Data in and out: files, and Python's objects."""
