"""Mixed models as lines, as lme4 and nlme lay them out."""
