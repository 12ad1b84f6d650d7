"""The classical tests of counts and proportions."""

import math

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.vectors.random import sample_positions, stream_of
from formula_repl.library.stats.tests.htest import data_name, numeric_sample
from formula_repl.models.classical import count_tests
from formula_repl.models.classical.htest import Alternative, Question
from formula_repl.numerics.distributions.law import is_fractional
from formula_repl.numerics.random.random_tables import random_tables
from formula_repl.runtime.builtins.converters import Doubles, NoEffect, Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import Floats, Vector
from formula_repl.values.factor import Factor
from formula_repl.values.frame import is_frame
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import Matrix

# A longer expression is not used to title a dimension.
_LONGEST_TITLE = 30


@builtin("chisq.test")
def chisq_test(
    context: Context,
    x: Vector,
    y: Vector | None = None,
    correct: bool = True,
    p: Doubles | None = None,
    rescale_p: bool = False,
    simulate_p_value: bool = False,
    B: int = 2000,
) -> Vector:
    """Test a table, or two factors, for independence; or test counts against probabilities p.

    > chisq.test(c(30, 20, 10))$p.value
    [1] 0.006737947
    """
    if simulate_p_value and B < 1:
        raise RxError("'B' must be at least 1")
    observed, name = _observed(context, x, y), data_name(context, "x", "y")
    if not as_floats(observed).any():
        raise RxError("at least one entry of 'x' must be positive")
    dim = observed.dim or ()
    if len(dim) > 2:
        raise RxError("invalid 'x'", hint="A table must have one or two dimensions.")
    if len(dim) == 2 and min(dim) > 1:
        if p is not None:
            raise RxError("'p' is for a vector of counts, not for a two-way table")
        tables = _random_tables(context, observed, B) if simulate_p_value else None
        return count_tests.independence(observed, name, tables, correct=correct)
    if len(observed) == 1:
        raise RxError("'x' must at least have 2 elements")
    shares = np.full(len(observed), 1 / len(observed)) if p is None else p
    if len(shares) != len(observed):
        raise RxError("'x' and 'p' must have the same number of elements")
    if not (shares >= 0).all():
        raise RxError("probabilities must be non-negative.")
    if rescale_p:
        shares = shares / shares.sum()
    elif abs(shares.sum() - 1) > 1.5e-8:
        raise RxError("probabilities must sum to 1.", hint="Or give rescale.p = TRUE.")
    samples = _random_counts(context, observed, shares, B) if simulate_p_value else None
    observed = observed.bare() if len(dim) == 2 else observed
    return count_tests.goodness_of_fit(observed, shares, name, samples)


@builtin("fisher.test")
def fisher_test(
    context: Context,
    x: Vector,
    y: Vector | None = None,
    *,
    or_: float = 1,
    alternative: Alternative = "two.sided",
    conf_int: bool = True,
    conf_level: float = 0.95,
    workspace: NoEffect[float] = 200000,
    simulate_p_value: bool = False,
    B: int = 2000,
) -> Vector:
    """Test exactly for independence, or whether the odds ratio of a 2 by 2 table is `or`.

    > fisher.test(mtcars$am, mtcars$vs)$p.value
    [1] 0.4726974
    """
    observed = _observed(context, x, y)
    if len(dim := observed.dim or ()) != 2 or min(dim) < 2:
        raise RxError("'x' must have at least 2 rows and columns")
    if or_ < 0 or not 0 < conf_level < 1:
        raise RxError("'or' cannot be negative, and 'conf.level' must be between 0 and 1")
    question = Question(data_name(context, "x", "y"), alternative, conf_level)
    counts = _whole(Matrix.from_value(observed).numbers)
    if dim != (2, 2):
        if simulate_p_value and B < 1:
            raise RxError("'B' must be at least 1")
        tables = _random_tables(context, observed, B) if simulate_p_value else None
        return count_tests.exact_independence(counts, question, tables)
    return count_tests.fisher_test(counts, or_, question, interval=conf_int)


@builtin("mcnemar.test")
def mcnemar_test(
    context: Context, x: Vector, y: Vector | None = None, correct: bool = True
) -> Vector:
    """Test whether a square table of paired outcomes is symmetric.

    > mcnemar.test(matrix(c(5, 9, 2, 7), 2))$p.value
    [1] 0.07044043
    """
    counts = Matrix.from_value(_observed(context, x, y)).numbers
    if not 2 <= len(counts) == counts.shape[1]:
        raise RxError("'x' must be square with at least two rows and columns")
    return count_tests.symmetry(counts, data_name(context, "x", "y"), correct=correct)


@builtin("prop.test")
def prop_test(
    context: Context,
    x: Numbers,
    n: Doubles | None = None,
    p: Doubles | None = None,
    alternative: Alternative = "two.sided",
    conf_level: float = 0.95,
    correct: bool = True,
) -> Vector:
    """Test whether proportions, x successes out of n, are equal to each other or to p.

    > prop.test(c(15, 25), c(50, 50))$p.value
    [1] 0.06619258
    """
    hits, trials = _successes_and_trials(x, n)
    name = data_name(context, "x", "n", joint=" out of ")
    if p is not None and (len(p) != len(hits) or not ((p > 0) & (p < 1)).all()):
        raise RxError("'p' must have one probability, between 0 and 1, for each count")
    if p is not None or len(hits) == 1:
        noun = "probability" if len(hits) == 1 else "probabilities"
        name += f", null {noun} {data_name(context, 'p') or 0.5}"
    question = Question(name, alternative, conf_level)
    if len(hits) > 1:
        return count_tests.several_proportions(hits, trials, p, question, correct=correct)
    null = 0.5 if p is None else p[0]
    return count_tests.one_proportion(hits[0], trials[0], null, question, correct=correct)


@builtin("binom.test")
def binom_test(
    context: Context,
    x: Doubles,
    n: float | None = None,
    p: float = 0.5,
    alternative: Alternative = "two.sided",
    conf_level: float = 0.95,
) -> Vector:
    """Test exactly whether x successes in n trials fit the probability p.

    > binom.test(9, 10)$p.value
    [1] 0.02148438
    """
    if len(x) != (2 if n is None else 1):
        raise RxError("give the successes and the trials, or x = c(successes, failures)")
    hits, trials = _whole(np.array([x[0], x.sum() if n is None else n]))
    if not 0 <= hits <= trials or trials < 1:
        raise RxError("'n' must be a positive integer >= 'x'")
    if not 0 <= p <= 1:
        raise RxError("'p' must be a single number between 0 and 1")
    question = Question(data_name(context, "x", "n"), alternative, conf_level)
    return count_tests.binomial_test(hits, trials, p, question)


def _random_tables(context: Context, observed: Vector, count: int) -> Floats:
    """A row of cells for each of many tables with the observed margins."""
    require_memory(count * len(observed))
    counts = _whole(Matrix.from_value(observed).numbers).astype(np.int64)
    margins = counts.sum(axis=1).tolist(), counts.sum(axis=0).tolist()
    return random_tables(stream_of(context), *margins, count).transpose(0, 2, 1).reshape(count, -1)


def _random_counts(context: Context, observed: Vector, shares: Floats, count: int) -> Floats:
    cells, size = len(shares), int(_whole(as_floats(observed)).sum())
    draws = sample_positions(context, cells, count * size, True, shares).reshape(count, size)
    return np.array([np.bincount(row, minlength=cells) for row in draws], dtype=float)


def _whole(counts: Floats) -> Floats:
    if not np.isfinite(counts).all() or is_fractional(counts).any():
        raise RxError("the counts must be whole numbers")
    return np.round(counts)


def _observed(context: Context, x: Vector, y: Vector | None) -> Vector:
    """The counts as given, or else the table of two factors."""
    if y is not None:
        if len(x) != len(y):
            raise RxError("'x' and 'y' must have the same length")
        both = ~(x.missing() | y.missing())
        factors = [Factor.from_value(variable) for variable in (x, y)]
        a, b = (factor._replace(codes=factor.codes[both]).drop_unused() for factor in factors)
        if min(len(a.levels), len(b.levels)) < 2:
            raise RxError("'x' and 'y' must have at least 2 levels")
        names = (data_name(context, parameter) for parameter in "xy")
        titles = [name if len(name) <= _LONGEST_TITLE else "" for name in names]
        return as_vector(context.call_with("table", zip(titles, (a, b), strict=True)))
    x = as_vector(context.call("as.matrix", x)) if is_frame(x) else x
    counts = numeric_sample(x, "the counts")
    if not ((counts >= 0) & (counts < math.inf)).all():
        raise RxError("all entries of 'x' must be nonnegative and finite")
    return x


def _successes_and_trials(x: Vector, n: Floats | None) -> tuple[Floats, Floats]:
    hits = as_floats(x)
    if n is None:
        if (x.dim or (0,))[-1] != 2:
            raise RxError("give 'n', or a table with columns of successes and failures")
        hits, misses = hits.reshape(2, -1)
        n = hits + misses
    if len(hits) != len(n) or not len(n):
        raise RxError("'x' and 'n' must have the same length")
    if not ((hits >= 0) & (hits <= n) & (n > 0)).all():
        raise RxError("each count must lie between 0 and its number of trials, which is positive")
    return hits, n
