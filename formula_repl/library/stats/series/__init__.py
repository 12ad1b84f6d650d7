"""Time series, as far as a regression on them needs."""
