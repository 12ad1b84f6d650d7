"""Variances, covariances and correlations."""

import math
from typing import Annotated, Literal

import numpy as np

from formula_repl.errors import MustBeError, RequirementError, RxError, listing, warn
from formula_repl.library.stats.descriptive.spread import quick_variance, variances
from formula_repl.numerics import sums
from formula_repl.numerics.descriptive.association import (
    Method,
    as_correlation,
    association,
    pairwise_association,
)
from formula_repl.runtime.builtins.converters import Doubles
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import Floats, Value, Vector, doubles, doubles_or_na, masked, strings
from formula_repl.values.environment import Environment
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.held import Held, is_numbers
from formula_repl.values.matrix import Matrix, matrix
from formula_repl.values.segmented import Known, reduction

Use = Literal["everything", "all.obs", "complete.obs", "na.or.complete", "pairwise.complete.obs"]


def _columns(value: Value, _env: Environment) -> Matrix:
    if not is_frame(value):
        if not (isinstance(value, Vector) and value.is_numeric):
            raise MustBeError("numeric")
        return Matrix.from_value(value)
    frame = Frame.from_value(value)
    if others := [name for name, column in frame.items() if not column.is_numeric or column.dim]:
        hint = "Pick the numeric columns first, as in d[sapply(d, is.numeric)]."
        raise RequirementError(
            f"must have only numeric columns, unlike {listing(others)}", hint=hint
        )
    numbers = np.array([as_floats(column) for column in frame.columns])
    rows = frame.row_labels if frame.has_row_names else None
    return Matrix(numbers.reshape(len(frame.names), frame.nrow).T, rows, strings(frame.names))


# A numeric vector, matrix or data frame, as columns.
Columns = Annotated[Matrix, _columns]


@builtin("var", generic=True, quick=quick_variance)
@reduction
def var(
    context: Context,
    x: Columns,
    y: Columns | None = None,
    na_rm: bool = False,
    use: Use | None = None,
) -> Vector:
    """The variance, with divisor n - 1. For several columns, their covariances.

    > var(c(2, 4, 9))
    [1] 13
    """
    given = as_vector(context.value_of("x")) if y is None and use is None else None
    if given is not None and not _is_table(given):
        return variances(given, na_rm)
    return _between(context, x, y, use or ("na.or.complete" if na_rm else "everything"), "pearson")


def _quick_cor(x: Held, y: Held) -> Held | None:
    if not (is_numbers(x) and is_numbers(y) and len(x.data) == len(y.data) > 1) or x.dim or y.dim:
        return None
    dx, dy = (numbers - sums.mean(numbers) for numbers in (as_floats(x), as_floats(y)))
    size = math.sqrt(sums.total(dx * dx)) * math.sqrt(sums.total(dy * dy))
    return max(-1.0, min(sums.total(dx * dy) / size, 1.0)) if 0 < size < math.inf else None


@builtin("cor", "cov", generic=True, quick={"cor": _quick_cor}, runs_first=("y",))
@reduction
def cor(
    context: Context,
    x: Columns,
    y: Columns | None = None,
    use: Use = "everything",
    method: Method = "pearson",
) -> Vector:
    """The correlation or covariance of two vectors, or of each pair of columns.

    `use` says what to do about NA: "complete.obs" drops each row that has one, and
    "pairwise.complete.obs" does so for each pair of columns separately.

    > cor(cars$speed, cars$dist)
    [1] 0.8068949
    """
    if y is None and not _is_table(context.value_of("x")):
        raise RxError("supply both 'x' and 'y' or a matrix-like 'x'")
    first, second = as_vector(context.value_of("x")), as_vector(context.value_of("y"))
    is_pair = not (_is_table(first) or _is_table(second)) and len(first) == len(second)
    if (
        is_pair
        and len(first)
        and method == "pearson"
        and not (first.missing() | second.missing()).any()
    ):
        return _of_complete_pair(first, second, scaled=context.name == "cor")
    return _between(context, x, y, use, method)


def _of_complete_pair(x: Vector, y: Vector, *, scaled: bool) -> Vector:
    known = Known.of(x, na_rm=False).with_at_least(2)
    segments = known.segments
    dx, dy = (v - segments.spread(segments.means(v)) for v in (as_floats(x), as_floats(y)))
    if not scaled:
        return known.summaries("double", segments.totals(dx * dy) / (segments.counts - 1))
    sizes = np.sqrt(segments.totals(dx * dx)) * np.sqrt(segments.totals(dy * dy))
    if (is_flat := (sizes == 0) & (segments.counts > 1)).any():
        warn("the standard deviation is zero")
    correlations = np.clip(segments.totals(dx * dy) / sizes, -1, 1)
    return masked("double", correlations, is_flat | (segments.counts < 2))


@builtin("cov2cor")
def cov2cor(V: Matrix) -> Vector:
    """Scale a covariance matrix into a correlation matrix.

    > cov2cor(cov(cars))[1, 2]
    [1] 0.8068949
    """
    if V.numbers.shape[0] != V.numbers.shape[1]:
        raise RxError("'V' is not a square numeric matrix")
    if not (np.diag(V.numbers) > 0).all():
        warn("diag(V) had non-positive or NA entries; the non-finite result may be dubious")
    scaled = as_correlation(V.numbers)
    np.fill_diagonal(scaled, 1)
    return matrix(scaled, V.rows, V.columns)


@builtin("mahalanobis")
def mahalanobis(
    context: Context, x: Columns, center: Doubles, cov: Matrix, inverted: bool = False
) -> Vector:
    """The squared distance of each row from a centre, in the metric of a covariance matrix.

    > mahalanobis(c(1, 2), c(0, 0), cov(cars))
    [1] 0.05188266
    """
    is_table = _is_table(context.value_of("x"))
    points = x.numbers if is_table else x.numbers.T
    width = points.shape[1]
    if len(center) not in (1, width) or cov.numbers.shape != (width, width):
        raise RxError(f"'center' and 'cov' must match the {width} columns of 'x'")
    precision = cov if inverted else Matrix.from_value(context.call("solve", cov))
    offsets = points - center
    distances = (offsets @ precision.numbers * offsets).sum(axis=1)
    return doubles_or_na(distances, x.rows if is_table else None)


def _is_table(value: Value) -> bool:
    return is_frame(value) or len(value.dim or ()) == 2


def _between(context: Context, x: Matrix, y: Matrix | None, use: Use, method: Method) -> Vector:
    other, scaled = y or x, context.name == "cor"
    if len(x.numbers) != len(other.numbers):
        hint = f"'x' has {len(x.numbers)} observations and 'y' has {len(other.numbers)}."
        raise RxError("incompatible dimensions", hint=hint)
    if not x.numbers.shape[1] or not other.numbers.shape[1]:
        raise RxError("there are no columns to compare")
    left, right = _usable_rows(x.numbers, other.numbers, use)
    is_pairwise = use == "pairwise.complete.obs"
    measure = pairwise_association if is_pairwise else association
    result = measure(left, right, method, scaled=scaled)
    if scaled and len(left) > 1:
        if np.isnan(result).any() and any((np.ptp(s, axis=0) == 0).any() for s in (left, right)):
            warn("the standard deviation is zero")
        if y is None and not is_pairwise:
            np.fill_diagonal(result, 1)
    if any(_is_table(context.value_of(name)) for name in ("x", "y")):
        return matrix(result, x.columns, other.columns)
    is_infinite = np.isnan(result.item()) and len(left) > 1 and np.isinf([left, right]).any()
    return (doubles if is_infinite else doubles_or_na)(result[0])


def _usable_rows(x: Floats, y: Floats, use: Use) -> tuple[Floats, Floats]:
    if use in ("everything", "pairwise.complete.obs"):
        return x, y
    complete = ~(np.isnan(x).any(axis=1) | np.isnan(y).any(axis=1))
    if use == "all.obs" and not complete.all():
        raise RxError("missing observations in cov/cor")
    if use == "complete.obs" and not complete.any():
        raise RxError("no complete element pairs")
    kept = x[complete]
    return kept, kept if y is x else y[complete]
