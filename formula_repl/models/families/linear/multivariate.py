"""Tests of several responses at once. See Anderson (2003), chapter 8."""

import math
from collections.abc import Iterable
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.models.families.linear.several_responses import SeveralFits
from formula_repl.models.inference.anova_table import drops
from formula_repl.models.inference.marginal_tests import Kind, MarginalTests
from formula_repl.numerics.descriptive.association import as_correlation
from formula_repl.numerics.distributions.tails import f_upper
from formula_repl.values.core import Floats

Criterion = Literal["Pillai", "Wilks", "Hotelling-Lawley", "Roy"]
# Below this share of its own residual variation, a response is a mixture of the others.
_DEPENDENT = 1e-10


class Products(NamedTuple):
    """Sums of squares and products of the responses, and their degrees of freedom."""

    sums: Floats
    df: float

    @classmethod
    def of(cls, effects: Floats) -> "Products":
        return cls(effects.T @ effects, len(effects))

    def mixed(self, mixing: Floats) -> "Products":
        """Those of the mixtures of the responses in the columns of `mixing`."""
        return self._replace(sums=mixing.T @ self.sums @ mixing)


class MultivariateTest(NamedTuple):
    df: float
    statistic: float
    approximate_f: float
    numerator_df: float
    denominator_df: float
    p_value: float


def error_products(fit: SeveralFits) -> Products:
    residuals = np.array([own.weighted_residuals for own in fit.fits])
    return Products(residuals @ residuals.T, fit.df_residual)


def sequential_products(fit: SeveralFits, *, intercept: bool) -> dict[str, Products]:
    """What each term adds to those before it."""
    effects = np.column_stack([own.solution.effects for own in fit.fits])
    owners, names = fit.fits[0].estimated_terms + 1, ["(Intercept)", *fit.terms.labels]
    shown = [term for term in np.unique(owners).tolist() if term or intercept]
    return {names[term]: Products.of(effects[owners == term]) for term in shown}


def marginal_products(fit: SeveralFits, kind: Kind, *, intercept: bool) -> dict[str, Products]:
    """What each term adds to all the others (type III), or to those that do not contain it."""
    first = fit.fits[0]
    first.estimates.require_full_rank()
    owners, found = first.estimated_terms, {}
    tests, names = MarginalTests(first, kind), [*fit.terms.labels, "(Intercept)"]
    for term in np.unique(owners[(owners >= 0) | intercept]).tolist():
        is_in_all = term < 0 and kind == "II"
        before = np.flatnonzero(owners >= 0 if is_in_all else np.isin(owners, tests.left_out(term)))
        places = np.concatenate([before, np.flatnonzero(owners == term)])
        effects = hypothesis_effects(fit, np.eye(len(owners))[places])
        found[names[term]] = Products.of(effects[len(before) :])
    return found


def hypothesis_effects(fit: SeveralFits, rows: Floats, targets: Floats | float = 0) -> Floats:
    """How far each equation is from holding, given those before it, for each response."""
    coefficients = np.column_stack([own.solution.coefficients for own in fit.fits])
    spread = rows @ fit.fits[0].solution.unscaled_covariance @ rows.T
    if np.linalg.matrix_rank(as_correlation(spread)) < len(rows):
        raise RxError("the equations of the hypothesis must be independent")
    return np.asarray(np.linalg.solve(np.linalg.cholesky(spread), rows @ coefficients - targets))


def relative_eigenvalues(hypothesis: Products, error: Products) -> Floats:
    """Those of the hypothesis over the error, largest first."""
    scales = np.sqrt(np.diag(error.sums))
    if not scales.all() or np.linalg.eigvalsh(as_correlation(error.sums))[0] < _DEPENDENT:
        raise RxError(
            "the residuals of one response are a mixture of the others'",
            hint="Leave a response out, or use more rows.",
        )
    inverse = np.linalg.inv(np.linalg.cholesky(as_correlation(error.sums))) / scales
    return np.asarray(np.linalg.eigvalsh(inverse @ hypothesis.sums @ inverse.T)[::-1])


def multivariate_test(hypothesis: Products, error: Products, by: Criterion) -> MultivariateTest:
    roots = relative_eigenvalues(hypothesis, error)
    statistic, odds, above, below = _CRITERIA[by](roots, hypothesis.df, error.df)
    ratio = odds * below / above
    p_value = float(f_upper(ratio, above, below))
    return MultivariateTest(hypothesis.df, statistic, ratio, above, below, p_value)


def variance_columns(
    terms: Iterable[Products], error: Products, by: Criterion
) -> dict[str, Floats]:
    """A row for each term, and one for the residuals."""
    rows = [*(multivariate_test(term, error, by) for term in terms), (error.df, *[np.nan] * 5)]
    return dict(zip(headers_for(by), np.array(rows, float).T, strict=True))


def headers_for(statistic: str) -> list[str]:
    return ["Df", statistic, "approx F", "num Df", "den Df", "Pr(>F)"]


def nested_columns(errors: list[Products], by: Criterion) -> dict[str, Floats]:
    """Each fit against the one before it, judged by the residuals of the largest."""
    least = min(errors, key=lambda error: error.df)
    tests = np.full((len(errors), len(MultivariateTest._fields)), np.nan)
    for row, (before, after) in enumerate(pairwise(errors), 1):
        if change := after.df - before.df:
            gain = Products(np.sign(change) * (after.sums - before.sums), abs(change))
            tests[row] = multivariate_test(gain, least, by)
    df = np.array([error.df for error in errors], float)
    logs = np.array([np.linalg.slogdet(error.sums)[1] for error in errors])
    return {
        "Res.Df": df,
        "Df": -drops(df),
        "Gen.var.": np.exp(logs / len(least.sums)) / df,
        **dict(zip(headers_for(by)[1:], tests.T[1:], strict=True)),
    }


# Each gives its statistic, then F times the ratio of its degrees of freedom, then those two.
_Approximation = tuple[float, float, float, float]


def _pillai(roots: Floats, df: float, df_error: float) -> _Approximation:
    trace, rank = float(np.sum(roots / (1 + roots))), min(len(roots), df)
    return trace, trace / (rank - trace), len(roots) * df, rank * (df_error - len(roots) + rank)


def _wilks(roots: Floats, df: float, df_error: float) -> _Approximation:
    """Rao's approximation."""
    ratio, size = float(np.prod(1 / (1 + roots))), len(roots)
    squares = size**2 + df**2 - 5
    power = math.sqrt(((size * df) ** 2 - 4) / squares) if squares > 0 else 1
    below = (df_error - (size - df + 1) / 2) * power - (size * df - 2) / 2
    return ratio, ratio ** (-1 / power) - 1, size * df, below


def _hotelling_lawley(roots: Floats, df: float, df_error: float) -> _Approximation:
    trace, rank = float(roots.sum()), min(len(roots), df)
    return trace, trace / rank, len(roots) * df, rank * (df_error - len(roots) - 1) + 2


def _roy(roots: Floats, df: float, df_error: float) -> _Approximation:
    """An upper bound on F."""
    larger = max(len(roots), df)
    return float(roots[0]), float(roots[0]), larger, df_error - larger + df


_CRITERIA = {"Pillai": _pillai, "Wilks": _wilks, "Hotelling-Lawley": _hotelling_lawley, "Roy": _roy}
