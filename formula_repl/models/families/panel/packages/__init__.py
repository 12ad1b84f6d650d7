"""The one fit as each R package presents it."""
