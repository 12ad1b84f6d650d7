"""The solver against exact rational arithmetic, on generated problems.

A tall problem is a few hundred distinct rows, each repeated many times, so that its exact
solution is cheap. Repeats are also the worst case: their rounding errors do not average out.
"""

import tracemalloc
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from formula_repl import Session
from formula_repl.numerics.descriptive.quartiles import five_numbers
from formula_repl.numerics.solver.blocks import Problem
from formula_repl.numerics.solver.double_double import Wide
from formula_repl.numerics.solver.least_squares import Solver, least_squares
from formula_repl.numerics.solver.misfit import linear_combination
from formula_repl.numerics.solver.sketch import Sketch

DISTINCT_ROWS, REPEATS = 60, 400


class Columns(NamedTuple):
    x: np.ndarray
    has_intercept: bool = True

    @property
    def shape(self):
        return self.x.shape

    def block(self, rows):
        return self.x[rows].copy()


class Parts:
    """The same rows as a source of several blocks."""

    def __init__(self, x, y, weights, cuts):
        self.shape, self.has_intercept, self.weighted_row_count = x.shape, True, len(y)
        pieces = zip(*(np.split(array, cuts) for array in (x, y, weights)), strict=True)
        self.parts = [Problem(Columns(x), y, w, is_part=True) for x, y, w in pieces]

    def total(self, summarise):
        total, *others = map(summarise, self.parts)
        for other in others:
            total = total.merge(other)
        return total


class Exact(NamedTuple):
    coefficients: np.ndarray
    variances: np.ndarray
    residuals: np.ndarray
    residual_ss: float
    sums_of_squares: np.ndarray


def rational(array):
    return np.vectorize(Fraction, otypes=[object])(array)


def exact_fit(x, y, weights=None, repeats=1):
    """Gauss-Jordan elimination of the normal equations, in fractions."""
    x, y, width = rational(x), rational(y), x.shape[1]
    weights = rational(np.ones(len(y)) if weights is None else weights) * repeats
    table = np.column_stack([(x.T * weights) @ np.column_stack([x, y]), rational(np.eye(width))])
    added = []
    for k in range(width):
        added.append(table[k, width] ** 2 / table[k, k])
        table[k] = table[k] / table[k, k]
        for row in range(width):
            if row != k and table[row, k]:
                table[row] = table[row] - table[row, k] * table[k]
    coefficients = table[:, width]
    residuals = y - x @ coefficients
    parts = coefficients, table[:, width + 1 :].diagonal(), residuals
    total = float((weights * residuals) @ residuals)
    return Exact(*(part.astype(float) for part in parts), total, np.array(added, dtype=float))


def generated(condition, offset=0.0, noise=1.0, weight_range=1.0, width=4):
    random = np.random.default_rng(7)
    left = np.linalg.qr(random.normal(size=(DISTINCT_ROWS, width))).Q
    right = np.linalg.qr(random.normal(size=(width, width))).Q
    varying = left * np.geomspace(1, 1 / condition, width) @ right * DISTINCT_ROWS**0.5
    x = np.column_stack([np.ones(DISTINCT_ROWS), varying + offset])
    y = 3 + varying @ np.arange(1, width + 1) + noise * random.normal(size=DISTINCT_ROWS)
    weights = weight_range ** random.uniform(-0.5, 0.5, DISTINCT_ROWS)
    return x, y, None if weight_range == 1 else weights


def repeated(array, repeats):
    return None if array is None else np.repeat(array, repeats, axis=0)


def fit(x, y, weights, repeats, tol=1e-12, has_intercept=True):
    x, y, weights = (repeated(array, repeats) for array in (x, y, weights))
    return least_squares(Columns(x, has_intercept), y, weights, tol)


def assert_printed_digits(solution, exact, repeats, condition=1):
    """R prints seven digits at most by default, and each of these has two to spare."""
    np.testing.assert_allclose(solution.coefficients, exact.coefficients, rtol=1e-9)
    np.testing.assert_allclose(solution.residual_ss, exact.residual_ss, rtol=1e-9)
    spread = np.abs(exact.residuals).max()
    np.testing.assert_allclose(solution.residuals[::repeats], exact.residuals, atol=1e-10 * spread)
    # These come from the triangle, which QR finds to within the condition number.
    within = max(1e-9, 1e-14 * condition)
    np.testing.assert_allclose(
        solution.unscaled_covariance.diagonal(), exact.variances, rtol=within
    )
    np.testing.assert_allclose(solution.effects**2, exact.sums_of_squares, rtol=10 * within)


@pytest.mark.parametrize("repeats", [1, REPEATS])
@pytest.mark.parametrize("condition", [1, 30, 200, 1e3, 1e4, 1e6, 1e9])
def test_no_printed_digit_is_lost(condition, repeats):
    for offset, noise, weight_range in product([0, 1e3, 1.7e9], [1, 1e-2, 1e-11], [1, 1e8]):
        if offset * condition > 1e13:
            continue  # Doubles cannot tell such columns apart.
        x, y, weights = generated(condition, offset, noise, weight_range)
        solution, exact = fit(x, y, weights, repeats), exact_fit(x, y, weights, repeats)
        assert_printed_digits(solution, exact, repeats, condition)
        if solution.is_refined:
            np.testing.assert_allclose(solution.coefficients, exact.coefficients, rtol=1e-15)


@pytest.mark.parametrize(
    ("settings", "method", "is_refined"),
    [
        ({"condition": 3}, "cross-products", False),
        ({"condition": 100}, "cross-products", False),
        ({"condition": 3, "offset": 1.7e9}, "cross-products", False),
        ({"condition": 3, "weight_range": 1e3}, "cross-products", False),
        ({"condition": 3, "noise": 1e-6}, "cross-products", True),
        ({"condition": 1e3}, "QR", True),
    ],
)
def test_the_fast_path_is_taken_only_where_it_is_safe(settings, method, is_refined):
    solution = fit(*generated(**settings), REPEATS)
    assert (solution.method, solution.is_refined) == (method, is_refined)


def test_a_coefficient_that_is_nearly_zero_keeps_its_digits():
    x, y, _ = generated(3)
    y = y - x[:, 1] * exact_fit(x, y).coefficients[1] * (1 - 1e-11)
    exact = exact_fit(x, y).coefficients
    assert abs(exact[1]) < 1e-10
    np.testing.assert_allclose(fit(x, y, None, REPEATS).coefficients, exact, rtol=1e-14)


@pytest.mark.parametrize("repeats", [1, REPEATS])
def test_an_offset_with_no_intercept(repeats):
    x, y, _ = generated(3, offset=1e5)
    solution = fit(x[:, 1:], y, None, repeats, has_intercept=False)
    assert_printed_digits(solution, exact_fit(x[:, 1:], y, None, repeats), repeats, 1e6)


@pytest.mark.parametrize("repeats", [1, REPEATS])
@pytest.mark.parametrize("size", [1e-170, 1e170])
def test_numbers_whose_squares_are_out_of_range(size, repeats):
    x, y, _ = generated(3)
    x[:, 1] *= size
    with np.errstate(all="ignore"):
        solution = fit(x, y, None, repeats)
    exact = exact_fit(x / [1, size, 1, 1, 1], y).coefficients / [1, size, 1, 1, 1]
    np.testing.assert_allclose(solution.coefficients, exact, rtol=1e-12)


@pytest.mark.parametrize("repeats", [1, REPEATS])
def test_a_perfect_fit_is_exact_and_rows_of_no_weight_keep_their_residuals(repeats):
    t = np.arange(DISTINCT_ROWS, dtype=float)
    y, weights = 3 * t + 2 * t**3 + 5 * (t == 9), 1.0 * (t != 9)
    solution = fit(t[:, None] ** np.arange(4), y, weights, repeats)
    assert solution.coefficients.tolist() == [0, 3, 0, 2]
    assert solution.residual_ss == 0
    assert solution.residuals[::repeats].tolist() == (5.0 * (t == 9)).tolist()


@pytest.mark.parametrize("repeats", [1, REPEATS])
def test_later_columns_are_the_ones_aliased(repeats):
    x, y, _ = generated(3)
    wider = np.column_stack([x[:, :3], x[:, 1] - x[:, 2], np.full(len(y), 0.1), x[:, 3:]])
    solution = fit(wider, y, None, repeats, tol=1e-7)
    assert solution.kept.tolist() == [0, 1, 2, 5, 6]
    aliases = [[0, 1, -1, 0, 0], [0.1, 0, 0, 0, 0]]
    np.testing.assert_allclose(solution.aliases.T, aliases, atol=1e-12)
    assert solution.method == ("QR" if repeats == 1 else "cross-products")
    exact = exact_fit(x, y).coefficients
    np.testing.assert_allclose(solution.coefficients[solution.kept], exact, rtol=1e-12)


@pytest.mark.parametrize("repeats", [1, REPEATS])
@pytest.mark.parametrize(("share", "is_kept"), [(2e-7, True), (5e-8, False)])
def test_aliasing_is_judged_finer_than_cross_products_can_see(share, is_kept, repeats):
    x, y, _ = generated(3)
    centred = x[:, 1] - x[:, 1].mean()
    extra = exact_fit(x, y).residuals
    extra *= share * np.linalg.norm(centred) / np.linalg.norm(extra)
    solution = fit(np.column_stack([x, x[:, 1] + extra]), y, None, repeats, tol=1e-7)
    assert (5 in solution.kept) == is_kept


@pytest.mark.parametrize("condition", [3, 1e6])
def test_summaries_of_unlike_blocks_merge(condition):
    x, y, weights = generated(condition, offset=1e4, weight_range=100)
    order = np.argsort(x[:, 1])
    x, y, weights = x[order], y[order], weights[order]
    weights[:2] = 0
    outcome, exact = (
        Solver.of(Parts(x, y, weights, [2, 3, 30]), 1e-12).solve(),
        exact_fit(x, y, weights),
    )
    np.testing.assert_allclose(outcome.solution.coefficients, exact.coefficients, rtol=1e-12)
    np.testing.assert_allclose(outcome.solution.residual_ss, exact.residual_ss, rtol=1e-12)
    quartiles = np.quantile(exact.residuals * np.sqrt(weights), [0, 0.25, 0.5, 0.75, 1])
    np.testing.assert_allclose(outcome.sketch.five_numbers(), quartiles, atol=1e-10)


@pytest.mark.parametrize("noise", [1, 1e-9])
@pytest.mark.parametrize(
    "model",
    [
        "y ~ x + g + h",
        "y ~ g * x, weights = w",
        "y ~ 0 + g * h",
        "y ~ h:cbind(x, z):g, weights = w",
        'y ~ x * h + g, contrasts = list(g = "contr.helmert", h = "contr.sum")',
        "y ~ ordered(g) + I(x > 0)",
    ],
)
def test_factors_by_code_match_their_columns(model, noise):
    random, place = np.random.default_rng(3), np.arange(DISTINCT_ROWS)
    rows = pd.DataFrame({name: random.normal(size=len(place)) for name in "xzy"})
    rows["g"], rows["h"] = (pd.Categorical(place % count) for count in (3, 2))
    rows["w"] = random.uniform(0.1, 3, len(place))
    session = Session(d=rows)
    x = session.eval(f"model.matrix(lm({model}, data = d))").to_numpy()
    rows["y"] = x @ np.arange(1, x.shape[1] + 1) / 10 + noise * rows["y"]
    session["d"] = rows.loc[rows.index.repeat(REPEATS)].reset_index(drop=True)
    tall = session.eval(f"lm({model}, data = d)").to_value().payload
    solution = tall.solution
    assert (solution.method, solution.is_refined) == ("cross-products", noise < 1)
    weights = rows["w"].to_numpy() if "weights" in model else None
    multipliers = random.normal(size=x.shape[1])
    combined = linear_combination(tall.design, multipliers)
    np.testing.assert_allclose(combined[::REPEATS], x @ multipliers, atol=1e-12)
    assert_printed_digits(solution, exact_fit(x, rows["y"].to_numpy(), weights, REPEATS), REPEATS)


@pytest.mark.parametrize(("rare", "method"), [(4, "cross-products"), (1, "QR")])
def test_a_rare_baseline_under_weights_that_do_not_add_exactly(rare, method):
    counts = np.array([rare, 70_000, 2_000])
    g = np.repeat([0, 1, 2], counts)
    y = g + np.random.default_rng(8).normal(size=len(g))
    session = Session(g=pd.Series(g, dtype="category"), y=y, w=np.full(len(g), 0.1))
    solution = session.eval("lm(y ~ g, weights = w)").to_value().payload.solution
    # The variance of the baseline's mean, and of each difference from it.
    variances = (1 / rare + np.array([0, *1 / counts[1:]])) / 0.1
    assert solution.method == method
    np.testing.assert_allclose(solution.unscaled_covariance.diagonal(), variances, rtol=1e-9)


@pytest.mark.parametrize(("formula", "columns"), [("y ~ . - g", 11), ("y ~ x0 + x1 + g", 4)])
def test_a_tall_fit_needs_less_than_half_the_memory_of_its_data(formula, columns):
    random, count = np.random.default_rng(1), 500_000
    data = pd.DataFrame(
        random.normal(size=(count, 11)), columns=[*(f"x{i}" for i in range(10)), "y"]
    )
    session = Session(d=data.assign(g=pd.Categorical(random.integers(100, size=count))))
    repr(session.eval("summary(lm(dist ~ speed, cars))"))
    # A frame's columns are converted when first read, which is no part of the fit.
    session.eval("lapply(d, typeof)")
    tracemalloc.start()
    repr(session.eval(f"summary(lm({formula}, d))"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < count * columns * 8 / 2


def test_dropping_rows_from_a_tall_fit_copies_no_data():
    random, count = np.random.default_rng(1), 400_000
    data = pd.DataFrame(random.normal(size=(count, 21))).add_prefix("x")
    data.loc[::1000, "x5"] = np.nan
    session = Session(d=data, kept=data[data["x1"] > -3].dropna().reset_index(drop=True))
    expected = session.eval("coef(summary(lm(x0 ~ . + x1:x2, kept)))")
    # A frame's columns are converted when first read, which is no part of the fit.
    session.eval("lapply(d, typeof)")
    tracemalloc.start()
    found = session.eval("coef(summary(m <- lm(x0 ~ . + x1:x2, d, subset = x1 > -3)))")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < data.size * 8 / 2
    pd.testing.assert_frame_equal(found, expected)
    assert session.eval("all(model.frame(m)$x5 == kept$x5)")


def test_wide_sums_survive_cancellation():
    random = np.random.default_rng(2)
    a, b = random.normal(size=(2, 500)) * 10.0 ** random.integers(-3, 3, size=(2, 500))
    b[-1] -= (a @ b) / a[-1]
    high, low = Wide.of(a).times(b).sum(axis=0)
    error = Fraction(high) + Fraction(low) - rational(a) @ rational(b)
    assert abs(error) < 1e-30 * np.abs(a * b).sum()


@pytest.mark.parametrize("pattern", ["random", "tied", "periodic"])
def test_quartiles_by_blocks_are_exact(pattern):
    numbers = np.random.default_rng(4).normal(size=100_002)
    if pattern == "tied":
        numbers = numbers.round()
    if pattern == "periodic":
        numbers[::3] += 50  # The sample sees only these.
    expected = np.quantile(numbers, [0, 0.25, 0.5, 0.75, 1])
    np.testing.assert_allclose(five_numbers(numbers.__getitem__, len(numbers)), expected, 1e-15)


def test_a_sketch_places_quartiles_to_a_ten_thousandth_of_the_rows():
    numbers = np.sort(np.random.default_rng(4).exponential(size=1_000_000))
    sketch, *others = map(Sketch.of, np.array_split(numbers, 23))
    for other in others:
        sketch = sketch.merge(other)
    least, *quartiles, greatest = sketch.five_numbers()
    assert not sketch.is_exact
    assert (least, greatest) == (numbers[0], numbers[-1])
    ranks = np.searchsorted(numbers, quartiles) / len(numbers)
    np.testing.assert_allclose(ranks, [0.25, 0.5, 0.75], atol=1e-4)
