"""The likelihood-ratio test of each fit against the one before it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from formula_repl.errors import advise
from formula_repl.models.inference.anova_table import drops
from formula_repl.models.inference.comparable import require_same_response
from formula_repl.models.likelihood import LogLikelihood
from formula_repl.models.protocol import HasLikelihood
from formula_repl.numerics.distributions.tails import chi_square_upper
from formula_repl.syntax.deparse import deparse
from formula_repl.values.core import Floats, Vector, doubles, doubles_or_na, strings
from formula_repl.values.frame import Frame

Fit = TypeVar("Fit", bound=HasLikelihood)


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
        # A penalised fit's count is a fraction, and lmtest rounds it.
        tails = chi_square_upper(statistics, np.maximum(np.abs(df).round(), 1))
        p_values = np.where(df == 0, statistics == 0, tails)
        return cls(counts, values, df, statistics, p_values)

    def columns(self) -> dict[str, Floats]:
        return dict(zip(("#Df", "LogLik", "Df", "Chisq", "Pr(>Chisq)"), self, strict=True))


def nested_fits_table(
    title: str,
    fits: Sequence[Fit],
    described: Callable[[Fit], dict[str, float]],
    df_name: str,
    test: str,
) -> Vector:
    """The layout of MASS and nnet, smallest model first."""
    require_same_response(fits)
    fits = sorted(fits, key=lambda fit: fit.log_likelihood.df)
    rows = [described(fit) for fit in fits]
    columns = {"Model": strings(deparse(fit.formula.right) for fit in fits)}
    columns |= {name: doubles([row[name] for row in rows]) for name in rows[0]}
    ratios = LikelihoodRatios.of([fit.log_likelihood for fit in fits])
    columns["Test"] = strings(["", *(f"{n} vs {n + 1}" for n in range(1, len(fits)))])
    columns[df_name] = doubles_or_na(ratios.df)
    # Negative where a model with more parameters fits worse, which shows that it is not nested.
    statistics = -2 * drops(ratios.values)
    columns["LR stat."] = doubles_or_na(statistics)
    if test != "none":
        columns["Pr(Chi)"] = doubles_or_na(np.where(statistics < 0, 1, ratios.p_values))
    heading = [f"Likelihood ratio tests of {title}\n", f"Response: {fits[0].response_label}"]
    table = Frame.of(columns).to_value().with_class("Anova", "data.frame")
    return table.with_attr("heading", strings(heading))
