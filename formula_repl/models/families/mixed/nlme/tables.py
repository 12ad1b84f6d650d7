"""nlme's F tests of fixed terms, and its comparison of fits."""

from collections.abc import Sequence

import numpy as np

from formula_repl.errors import RxError
from formula_repl.models.families.mixed.nlme.fit import NlmeFit
from formula_repl.models.inference.anova_table import drops
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.protocol import HasLikelihood
from formula_repl.numerics.distributions.tails import chi_square_upper, f_upper
from formula_repl.syntax.deparse import deparse
from formula_repl.values.core import Floats, Vector, doubles, doubles_or_na, integers, strings
from formula_repl.values.frame import Frame


def _f_tests(
    fit: NlmeFit, tests: Sequence[tuple[int, float]], denominators: Sequence[float]
) -> dict[str, Vector]:
    df, statistics = np.reshape(tests, (-1, 2)).T
    cases = zip(statistics / df, df, denominators, strict=True)
    p_values = [f_upper(*case) if case[2] > 0 else np.nan for case in cases]
    columns = {"numDF": integers(df.astype(int)), "denDF": doubles(denominators)}
    if not fit.levels:
        del columns["denDF"]
    return columns | {"F-value": doubles(statistics / df), "p-value": doubles(p_values)}


def term_columns(fit: NlmeFit, estimates: Estimates, *, is_sequential: bool) -> Frame:
    owners, tests = fit.matrices.column_terms, estimates.sequential_term_tests()
    if not is_sequential:
        tests = {
            t: (df, estimates.at(np.flatnonzero(owners == t)).chi_square)
            for t, (df, _) in tests.items()
        }
    denominators = [fit.table.df[owners == term][0] for term in tests]
    labels = [*fit.terms.labels, "(Intercept)"]
    return Frame.of(
        _f_tests(fit, [*tests.values()], denominators), strings(labels[term] for term in tests)
    )


def f_test_columns(fit: NlmeFit, estimates: Estimates, rows: Floats) -> Frame:
    denominators = np.unique(fit.table.df[rows.any(axis=0)])
    if len(denominators) != 1:
        raise RxError("terms must all have the same denominator DF")
    departures = Estimates([], rows @ estimates.values, rows @ estimates.covariance @ rows.T)
    return Frame.of(_f_tests(fit, [(len(rows), departures.chi_square)], denominators.tolist()))


def comparison_columns(fits: Sequence[HasLikelihood], *, with_tests: bool) -> dict[str, Vector]:
    """Each fit against the one before it, if they differ in size."""
    likelihoods = [fit.log_likelihood for fit in fits]
    values, counts, _ = np.array(likelihoods, dtype=float).T
    columns = {
        "call": strings(deparse(fit.call) for fit in fits),
        "Model": integers(range(1, len(fits) + 1)),
        "df": doubles(counts),
        "AIC": doubles(each.aic for each in likelihoods),
        "BIC": doubles(each.bic for each in likelihoods),
        "logLik": doubles(values),
    }
    df = np.abs(drops(counts))
    if not with_tests or not (df > 0).any():
        return columns
    ratios = np.where(df > 0, 2 * np.abs(drops(values)), np.nan)
    return columns | {
        "Test": strings(
            f"{place} vs {place + 1}" if own > 0 else "" for place, own in enumerate(df)
        ),
        "L.Ratio": doubles_or_na(ratios),
        "p-value": doubles_or_na(chi_square_upper(ratios, df)),
    }
