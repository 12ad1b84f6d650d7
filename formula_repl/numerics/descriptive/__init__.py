"""Statistics that describe a sample."""
