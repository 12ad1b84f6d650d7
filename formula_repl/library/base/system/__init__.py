"""Files, the console and the session."""
