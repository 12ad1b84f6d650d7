"""Times to an event: Cox regression, survival curves and their tests."""
