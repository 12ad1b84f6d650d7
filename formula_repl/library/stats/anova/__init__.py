"""Analysis of variance, and what follows it."""
