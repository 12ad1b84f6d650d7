"""From a formula and data to a model frame and a design matrix. No interpreter is needed."""
