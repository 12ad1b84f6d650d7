"""The lme4 package: linear and generalised linear mixed models."""

PACKAGE = "lme4"
PASSES_ON = ("nlme::fixef", "nlme::ranef", "nlme::VarCorr")
