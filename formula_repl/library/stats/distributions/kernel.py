"""Recycling, NA and attributes, for every d, p and q function."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeAlias, TypeVar

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.numerics.distributions.law import Law, is_fractional
from formula_repl.runtime.builtins.converters import Numbers
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats, Vector, doubles, masked, scalar

# An argument arrives as a vector, but its default is written as a plain number.
if TYPE_CHECKING:
    Parameter: TypeAlias = Vector | float
else:
    Parameter = Numbers
Given = TypeVar("Given")


def _as_vector(given: Parameter) -> Vector:
    return given if isinstance(given, Vector) else scalar(float(given))


def elementwise(function: Callable[..., Floats], *arguments: Parameter) -> Vector:
    """Apply a function to recycled arguments. The first of the longest gives the attributes."""
    vectors = list(map(_as_vector, arguments))
    if not all(map(len, vectors)):
        return doubles(())
    longest = max(vectors, key=len)
    n = len(longest)
    arrays = [x if len(x) in (1, n) else np.resize(x, n) for x in map(as_floats, vectors)]
    result = function(*arrays)
    if any(np.count_nonzero(np.isnan(array)) for array in (result, *arrays)):
        unknown = np.any(np.isnan(np.broadcast_arrays(*arrays)), axis=0)
        if (np.isnan(result) & ~unknown).any():
            warn("NaNs produced")
        result = np.where(unknown, np.nan, result)
    gaps = [np.resize(vector.na, n) for vector in vectors if vector.na is not None]
    return masked("double", result, np.any(gaps, axis=0) if gaps else None, longest.attrs)


def density(law: Law, x: Vector, *parameters: Parameter, log: bool) -> Vector:
    if law.is_discrete and x.kind == "double" and (fractions := is_fractional(x.data)).any():
        warn(f"non-integer x = {x.data[fractions][0]:f}")
    return elementwise(partial(law.density, log=log), x, *parameters)


def probability(law: Law, q: Vector, *parameters: Parameter, lower: bool, log: bool) -> Vector:
    return elementwise(partial(law.probability, lower=lower, log=log), q, *parameters)


def quantile(law: Law, p: Vector, *parameters: Parameter, lower: bool, log: bool) -> Vector:
    return elementwise(partial(law.quantile, lower=lower, log=log), p, *parameters)


def gamma_scale(rate: Vector | None, scale: Vector | None) -> Vector:
    """A gamma distribution is given one or the other."""
    if rate is None:
        return scale or scalar(1.0)
    if scale is not None:
        raise RxError("specify 'rate' or 'scale' but not both")
    return elementwise(np.reciprocal, rate)


def prob_or_mu(prob: Given | None, mu: Given | None) -> Given:
    """A negative binomial distribution is given its chance of success or its mean."""
    given = [parameter for parameter in (prob, mu) if parameter is not None]
    if len(given) != 1:
        raise RxError("give either 'prob' or 'mu', but not both")
    return given[0]


def success_chance(size: Vector, prob: Vector | None, mu: Vector | None) -> Vector:
    given = prob_or_mu(prob, mu)
    return given if mu is None else elementwise(lambda size, mu: size / (size + mu), size, given)
