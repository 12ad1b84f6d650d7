"""Polynomial terms, in one variable or several."""

import math
from functools import lru_cache

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.smoothing.polynomials import OrthogonalPolynomials
from formula_repl.runtime.builtins.converters import Dots, Integers, Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import (
    NULL,
    Floats,
    Value,
    Vector,
    integers,
    is_list,
    list_of,
    strings,
)
from formula_repl.values.extract import member
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import Matrix, matrix
from formula_repl.values.record import LazyList, fixed_texts


@builtin("poly", "polym", remembers={"degree": "degree", "coefs": "coefs"})
def poly(
    x: Numbers,
    dots: Dots,
    degree: Integers | None = None,
    coefs: Vector | None = None,
    raw: bool = False,
    simple: bool = False,
) -> Vector:
    """Polynomial columns up to a degree: orthogonal ones, or with `raw` the plain powers.

    Several variables give every product whose degrees add up to at most `degree`.

    > round(poly(1:3, 2)[, 1], 3)
    [1] -0.707  0.000  0.707
    """
    if dots.named:
        raise RxError(f"poly() has no argument named '{next(iter(dots.named))}'")
    others, degrees = dots.values, None if degree is None else degree.astype(float)
    if len(others) == 1 and len(others[0]) == 1 and degree is None:
        degrees = as_floats(as_vector(others.pop()))
    # The degrees that the result records end with the highest, so they also stand for it.
    if degrees is not None and not (len(degrees) and 1 <= degrees[-1] < np.inf):
        raise RxError("'degree' must be at least 1")
    result = _polynomials([x, *others], 1 if degrees is None else int(degrees[-1]), coefs, raw)
    return result.with_attrs(result.only("dim", "dimnames")) if simple else result


@builtin("predict.poly")
def predict_poly(object: Vector, newdata: Numbers | None = None) -> Vector:
    """Polynomial columns at new points, with the constants of the original ones."""
    if newdata is None:
        return object
    if (degrees := object.attr("degree")) is None or not len(degrees):
        raise RxError("'object' must be the result of poly()")
    coefs = object.attr("coefs")
    result = _polynomials([newdata], int(as_floats(degrees).max()), coefs, raw=coefs is None)
    return result.with_attrs(result.only("dim", "dimnames"))


def _polynomials(given: list[Value], degree: int, coefs: Vector | None, raw: bool) -> Vector:
    tables = [Matrix.from_value(value).numbers for value in given]
    variables = [table[:, place] for table in tables for place in range(table.shape[1])]
    if len({len(variable) for variable in variables}) != 1:
        hint = "With several variables, name the degree: poly(a, b, degree = 2)."
        raise RxError("arguments must have the same length", hint=hint)
    require_memory(max(len(variables[0]), 1) * math.comb(degree + len(variables), len(variables)))
    if raw:
        powers = [variable[:, None] ** np.arange(1, degree + 1) for variable in variables]
        constants: list[Value] = [NULL]
    else:
        bases = _bases(variables, degree, coefs)
        powers = [basis.at(variable) for basis, variable in zip(bases, variables, strict=True)]
        constants = [LazyList(basis._asdict()) for basis in bases]
    exponents, labels, degrees = _columns(len(variables), degree)
    columns = (
        powers[0]
        if len(powers) == 1
        else np.column_stack(
            [
                math.prod(
                    own[:, power - 1] for own, power in zip(powers, row, strict=True) if power
                )
                for row in exponents
            ]
        )
    )
    rows = as_vector(given[0]).name_vector if raw else None
    result = matrix(columns, rows, labels)
    attrs = dict(result.attrs)
    if len(constants) > 1:
        attrs |= {"degree": degrees, "coefs": list_of(constants)}
    else:
        attrs |= {"degree": degrees} if raw else {"coefs": constants[0], "degree": degrees}
    return result.with_attrs(attrs | {"class": fixed_texts("poly", "matrix")})


@lru_cache(maxsize=16)
def _columns(count: int, degree: int) -> tuple[list[tuple[int, ...]], Vector, Vector]:
    """Each column's power of each variable, the first varying fastest; its label; its degree."""
    rows: list[tuple[int, ...]] = [()]
    for _ in range(count):
        rows = [(power, *row) for row in rows for power in range(degree - sum(row) + 1)]
    del rows[0]
    return rows, strings(".".join(map(str, row)) for row in rows), integers(map(sum, rows))


def _bases(
    variables: list[Floats], degree: int, coefs: Vector | None
) -> list[OrthogonalPolynomials]:
    if coefs is None:
        return [_basis(variable, degree) for variable in variables]
    stated = [coefs] if coefs.names else [coefs.element(place) for place in range(len(coefs))]
    if len(stated) != len(variables) or not all(map(is_list, stated)):
        raise RxError("'coefs' must describe one polynomial for each variable")
    return [_stated_basis(own, degree) for own in stated]


def _basis(x: Floats, degree: int) -> OrthogonalPolynomials:
    if np.count_nonzero(np.isnan(x)):
        hint = "Remove those rows first, or use raw = TRUE."
        raise RxError("missing values are not allowed in 'poly'", hint=hint)
    # The first few nearly always settle it, with no sorting.
    if len(set(x[: 4 * degree].tolist())) <= degree and len(np.unique(x)) <= degree:
        raise RxError("'degree' must be less than number of unique points")
    return OrthogonalPolynomials.on(x, degree)


def _stated_basis(coefs: Value, degree: int) -> OrthogonalPolynomials:
    alpha, norm2 = (as_floats(as_vector(member(coefs, name))) for name in ("alpha", "norm2"))
    if len(alpha) < degree or len(norm2) < degree + 2:
        raise RxError(f"'coefs' does not describe a polynomial of degree {degree}")
    return OrthogonalPolynomials(alpha[:degree], norm2[: degree + 2])
