"""Tables for documents and files."""
