"""ggplot2's grammar, carried out by plotnine. Only `spec` is light enough to import early."""
