"""pandas, numpy and plain Python objects, to and from R values."""
