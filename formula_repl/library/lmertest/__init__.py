"""The lmerTest package: degrees of freedom and p-values for linear mixed models."""

PACKAGE = "lmerTest"
PASSES_ON = ("stats::step",)
ATTACHES = ("lme4",)
