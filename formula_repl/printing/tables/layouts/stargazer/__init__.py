"""stargazer's tables: their options, their lines, and those lines in three formats."""
