"""Log-likelihoods with their exact derivatives, for the Newton solver."""
