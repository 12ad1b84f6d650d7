"""Tests that judge a fit by running a second regression on its residuals."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.models.regression import Regression
from formula_repl.models.statistic import ChiSquareTest, FTest
from formula_repl.numerics.solver.blocks import PlainRows
from formula_repl.numerics.solver.least_squares import DEFAULT_TOL, Rows, Solution, least_squares
from formula_repl.values.core import Floats, Ints
from formula_repl.values.limits import require_memory


class Widened(NamedTuple):
    """A design with more columns after its own."""

    design: Rows
    extra: Floats

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.extra), self.design.shape[1] + self.extra.shape[1]

    @property
    def has_intercept(self) -> bool:
        return self.design.has_intercept

    def block(self, rows: slice) -> Floats:
        return np.hstack([self.design.block(rows), self.extra[rows]])


class Unweighted(NamedTuple):
    """A regression in which every row counts alike."""

    design: Rows
    y: Floats

    def solve(self) -> Solution:
        return least_squares(self.design, self.y, None, DEFAULT_TOL)

    def at(self, rows: Ints | slice) -> "Unweighted":
        numbers = self.design.block(slice(None))[rows]
        return Unweighted(PlainRows(numbers, self.design.has_intercept), self.y[rows])

    def basis(self, solution: Solution) -> Floats:
        """Orthonormal columns that span the design."""
        return solution.orthonormal(self.design.block(slice(None)))


def line_in(x: Floats) -> PlainRows:
    return PlainRows(np.column_stack([np.ones(len(x)), x]), has_intercept=True)


def powers_of(columns: Floats, powers: Sequence[float], *, centred: bool) -> Floats:
    """Each column to each power, for a design that holds the columns themselves.

    Centring saves digits. It changes no test if there is an intercept and no power is skipped.
    """
    require_memory(columns.size * len(powers), "a matrix of powers")
    if centred and sorted(powers) == list(range(2, len(powers) + 2)):
        columns = columns - columns.mean(axis=0)
    sizes = np.abs(columns).max(axis=0)
    scaled = columns / np.where(sizes > 0, sizes, 1)
    result = np.hstack([scaled**power for power in powers])
    if not np.isfinite(result).all():
        raise RxError("some of these powers do not exist for values of zero or less")
    return result


def added_columns_test(design: Rows, extra: Floats, y: Floats, weights: Floats | None) -> FTest:
    """The F test of further columns. Those that add no new direction are not counted."""
    solution = least_squares(Widened(design, extra), y, weights, DEFAULT_TOL)
    gains = solution.effects[solution.kept >= design.shape[1]] ** 2
    df = (len(y) if weights is None else int(np.count_nonzero(weights))) - len(solution.kept)
    if not (len(gains) and df):
        return FTest(math.nan, len(gains), df)
    variance = solution.residual_ss / df
    return FTest(float(gains.mean()) / variance if variance else math.inf, len(gains), df)


def breusch_pagan(
    residuals: Floats, regressors: Rows, weights: Floats | None, *, studentised: bool
) -> ChiSquareTest:
    """Do the squared residuals follow the regressors? (Breusch and Pagan, 1979.)

    Koenker's studentised form estimates the variance of the squares, and so does not
    assume normal errors.
    """
    squares = residuals**2
    used = slice(None) if weights is None else weights > 0
    variance = np.mean((squares if weights is None else squares * weights)[used])
    excess = squares - variance
    solution = least_squares(regressors, excess, weights, DEFAULT_TOL)
    if len(solution.kept) < 2:
        raise RxError("the variance needs a regressor that is not constant")
    scale = np.mean(excess[used] ** 2) if studentised else 2 * variance**2
    varies = np.ptp(squares[used]) > 1e-9 * variance
    statistic = np.sum(solution.effects**2) / scale if varies else 0
    return ChiSquareTest(float(statistic), len(solution.kept) - 1)


def spread_of_fit(fit: Regression, regressors: Rows, *, studentised: bool) -> ChiSquareTest:
    """The Breusch-Pagan test of the spread that is left after weighting."""
    counted = None if fit.prior_weights is None else np.sign(fit.prior_weights)
    return breusch_pagan(fit.residuals_of("pearson"), regressors, counted, studentised=studentised)


def goldfeld_quandt(model: Unweighted, first_end: int, second_start: int) -> FTest:
    """The residual variance of the later rows over that of the earlier ones."""
    variances, df = [], []
    for rows in (slice(second_start, None), slice(max(first_end, 0))):
        if len(model.y[rows]) <= model.design.shape[1]:
            raise RxError("inadmissable breakpoint/too many central observations omitted")
        solution = model.at(rows).solve()
        df.append(len(solution.residuals) - len(solution.kept))
        variances.append(np.float64(solution.residual_ss) / df[-1])
    return FTest(float(variances[0] / variances[1]), *df)


def levene(distances: Floats, groups: Ints) -> FTest:
    """A one-way analysis of each row's distance from its group's centre. No group is empty."""
    counts = np.bincount(groups)
    means = np.bincount(groups, distances) / counts
    between = counts @ (means - distances.mean()) ** 2
    within = np.sum((distances - means[groups]) ** 2)
    df_between, df_within = len(counts) - 1, len(distances) - len(counts)
    return FTest(float(between / df_between / (within / df_within)), df_between, df_within)
