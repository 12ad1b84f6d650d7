"""Interactive pictures."""
