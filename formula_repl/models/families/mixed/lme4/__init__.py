"""The fits of lmer and glmer, and lme4's and lmerTest's inference."""
