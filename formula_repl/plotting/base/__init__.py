"""Base graphics, drawn on matplotlib."""
