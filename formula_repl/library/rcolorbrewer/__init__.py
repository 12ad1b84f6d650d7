"""RColorBrewer: the ColorBrewer palettes."""

PACKAGE = "RColorBrewer"
