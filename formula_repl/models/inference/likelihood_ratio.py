"""The likelihood-ratio test of each fit against the one before it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from formula_repl.errors import advise
from formula_repl.models.inference.anova_table import drops
from formula_repl.models.likelihood import LogLikelihood
from formula_repl.numerics.distributions.tails import chi_square_upper
from formula_repl.values.core import Floats


class LikelihoodRatios(NamedTuple):
    """An entry for each fit. The last three are NaN for the first."""

    parameters: Floats
    values: Floats
    df: Floats
    statistics: Floats
    p_values: Floats

    @classmethod
    def of(cls, likelihoods: Sequence[LogLikelihood]) -> "LikelihoodRatios":
        values, counts, _ = np.array(likelihoods, dtype=float).T
        df, statistics = 0 - drops(counts), 2 * np.abs(drops(values))
        if (df == 0).any():
            advise("fits with equally many parameters are not nested, so no p-value compares them")
        p_values = np.where(df == 0, statistics == 0, chi_square_upper(statistics, np.abs(df)))
        return cls(counts, values, df, statistics, p_values)

    def columns(self) -> dict[str, Floats]:
        return dict(zip(("#Df", "LogLik", "Df", "Chisq", "Pr(>Chisq)"), self, strict=True))
