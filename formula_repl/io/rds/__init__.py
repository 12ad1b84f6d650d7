"""R's own files, .rds and .RData."""
