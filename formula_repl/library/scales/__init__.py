"""scales: axis labels and see-through colours."""

PACKAGE = "scales"
