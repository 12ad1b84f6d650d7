"""Making, testing, indexing and summarising vectors and lists."""
