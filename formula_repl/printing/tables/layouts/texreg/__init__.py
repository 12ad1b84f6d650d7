"""texreg's table, and its three formats."""
