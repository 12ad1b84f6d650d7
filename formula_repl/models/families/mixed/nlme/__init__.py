"""The fits of lme and gls, and nlme's inference."""
