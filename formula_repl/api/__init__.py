"""The Python API: sessions, the fitting functions and their results."""
