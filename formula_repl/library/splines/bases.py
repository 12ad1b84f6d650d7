"""Regression splines: columns whose combinations are smooth curves, for use in a formula."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.numerics.smoothing.splines import b_spline_basis, natural_basis
from formula_repl.numerics.sums import quantiles
from formula_repl.runtime.builtins.converters import Doubles, Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats, Value, Vector, doubles, scalar
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import matrix


class _Knots(NamedTuple):
    inner: Floats
    ends: Floats

    @classmethod
    def for_data(cls, x: Floats, count: int, inner: Floats | None, ends: Floats | None) -> "_Knots":
        """Knots that are not given are the range of x, and `count` of its quantiles."""
        x = x[~np.isnan(x)]
        if ends is None:
            ends = np.array([x.min(initial=np.inf), x.max(initial=-np.inf)])
        elif len(ends) == 2:
            ends = np.sort(ends)
        if len(ends) != 2 or not np.isfinite(ends).all() or not ends[0] < ends[1]:
            raise RxError("a spline needs two different, finite boundary knots")
        if inner is None:
            inner = _quantile_knots(x[(ends[0] <= x) & (x <= ends[1])], count, ends)
        if not ((ends[0] <= inner) & (inner <= ends[1])).all():
            raise RxError(f"each knot must be within the boundary, {ends[0]:g} to {ends[1]:g}")
        return cls(inner, ends)


def _quantile_knots(x: Floats, count: int, ends: Floats) -> Floats:
    if count < 0:
        warn("'df' was too small; the least possible was used")
    if count <= 0:
        return np.zeros(0)
    require_memory(count * (len(x) + count), "a spline basis")
    knots = quantiles(x, np.linspace(0, 1, count + 2)[1:-1]) if len(x) else ends[:1]
    for end in ends:
        if not len(others := knots[knots != end]):
            raise RxError("all interior knots match a boundary knot", hint="Give 'knots' instead.")
        if len(others) < len(knots):
            warn("shoving 'interior' knots matching boundary knots to inside")
            nearest = others[np.abs(others - end).argmin()]
            knots = np.where(knots == end, end + (nearest - end) / 8, knots)
    return knots


def _basis_value(
    kind: str,
    x: Vector,
    columns_at: Callable[[Floats], Floats],
    knots: _Knots,
    degree: int,
    intercept: bool,
) -> Vector:
    """The basis with NA where x is, and the attributes that let it be made again."""
    numbers = as_floats(x)
    require_memory(len(numbers) * (len(knots.inner) + degree + 1), "a spline basis")
    is_missing = np.isnan(numbers)
    columns = columns_at(np.where(is_missing, knots.ends[0], numbers))
    columns[is_missing] = np.nan
    result = matrix(columns, x.name_vector, map(str, range(1, columns.shape[1] + 1)))
    described: dict[str, Value] = {
        "degree": scalar(degree),
        "knots": doubles(knots.inner),
        "Boundary.knots": doubles(knots.ends),
        "intercept": scalar(intercept),
    }
    return result.with_attrs({**result.attrs, **described}).with_class(kind, "basis", "matrix")


_KNOTS = {name: name for name in ("knots", "Boundary.knots", "intercept")}


@builtin("bs", remembers={"degree": "degree", **_KNOTS})
def bs(
    x: Numbers,
    df: int | None = None,
    knots: Doubles | None = None,
    degree: int = 3,
    intercept: bool = False,
    Boundary_knots: Doubles | None = None,
    warn_outside: bool = True,
) -> Vector:
    """A B-spline basis: piecewise polynomials that join at `knots`, or at quantiles to give `df`.

    > splines::bs(1:5, knots = 3, degree = 1)[, 1]
    [1] 0.0 0.5 1.0 0.5 0.0
    """
    if degree < 1:
        raise RxError("'degree' must be integer >= 1")
    numbers, count = as_floats(x), 0 if df is None else df - degree - intercept
    found = _Knots.for_data(numbers, count, knots, Boundary_knots)
    if warn_outside and ((numbers < found.ends[0]) | (numbers > found.ends[1])).any():
        warn("some 'x' values beyond boundary knots may cause ill-conditioned bases")

    def columns_at(points: Floats) -> Floats:
        return b_spline_basis(points, *found, degree)[:, int(not intercept) :]

    return _basis_value("bs", x, columns_at, found, degree, intercept)


@builtin("ns", remembers=_KNOTS)
def ns(
    x: Numbers,
    df: int | None = None,
    knots: Doubles | None = None,
    intercept: bool = False,
    Boundary_knots: Doubles | None = None,
) -> Vector:
    """A natural cubic spline basis, which is a straight line beyond the boundary knots.

    > attr(splines::ns(1:9, df = 4), "knots")
    [1] 3 5 7
    """
    count = 0 if df is None else df - 1 - intercept
    found = _Knots.for_data(as_floats(x), count, knots, Boundary_knots)

    def columns_at(points: Floats) -> Floats:
        return natural_basis(points, *found, intercept=intercept)

    return _basis_value("ns", x, columns_at, found, 3, intercept)


@builtin("predict.bs", "predict.ns")
def predict_basis(context: Context, object: Vector, newx: Numbers | None = None) -> Value:
    """A spline basis at new points, with the same knots."""
    if newx is None:
        return object
    kind = context.name.removeprefix("predict.")
    settings = object.only("knots", "Boundary.knots", "intercept", *["degree"] * (kind == "bs"))
    return context.call(kind, newx, **settings)
