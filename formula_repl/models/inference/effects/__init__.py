"""What a fit means: adjusted means, slopes and comparisons, for every family.

`grid` says where to look, `predictor` gives `Quantities` there, and these carry their slopes in the
coefficients through every average and contrast. `simultaneous` then adjusts for their number.
"""
