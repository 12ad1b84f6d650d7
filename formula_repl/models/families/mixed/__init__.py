"""Models with random effects or structured residuals: lmer, glmer, lme, gls, and Error strata."""
