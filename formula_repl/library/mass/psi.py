"""The psi functions that `rlm` takes."""

import math
from dataclasses import astuple, fields

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.robust.psi import Bisquare, Hampel, Huber, Psi
from formula_repl.runtime.builtins.converters import Doubles
from formula_repl.runtime.builtins.declaration import Builtin, builtin
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Floats, Value, Vector, doubles_or_na

_BY_NAME: dict[str, type[Psi]] = {
    "psi.huber": Huber,
    "psi.hampel": Hampel,
    "psi.bisquare": Bisquare,
}


def psi_of(given: Value | None, default: str, constants: dict[str, float | None]) -> Psi:
    """A psi given as the function or its name, with whichever of its constants were stated."""
    name = default if given is None else given.name if isinstance(given, Builtin) else ""
    name = "".join(text_items(given)) if isinstance(given, Vector) else name
    if name not in _BY_NAME:
        raise RxError("'psi' must be psi.huber, psi.hampel or psi.bisquare")
    stated = {key: value for key, value in constants.items() if value is not None}
    if strays := stated.keys() - {field.name for field in fields(_BY_NAME[name])}:
        raise RxError(f"{name} has no constant '{min(strays)}'")
    return _checked(_BY_NAME[name](**stated))


def _checked(psi: Psi) -> Psi:
    constants = astuple(psi)
    is_rising = list(constants) == sorted(constants) and len(set(constants[1:])) == len(
        constants[1:]
    )
    if not (is_rising and constants[0] > 0 and constants[-1] < math.inf):
        raise RxError(
            "the constants of a psi function must be positive, finite and in rising order"
        )
    return psi


def _applied(psi: Psi, u: Floats, deriv: int) -> Vector:
    values = _checked(psi).slope(u) if deriv else _checked(psi).weight(u)
    return doubles_or_na(np.where(np.isnan(u), np.nan, values))


@builtin("psi.huber")
def psi_huber(u: Doubles, k: float = 1.345, deriv: int = 0) -> Vector:
    """The weight of a residual of u scales: one up to k, then k / u. `deriv` gives psi's slope.

    > MASS::psi.huber(c(1, 2.69))
    [1] 1.0 0.5
    """
    return _applied(Huber(k), u, deriv)


@builtin("psi.hampel")
def psi_hampel(u: Doubles, a: float = 2, b: float = 4, c: float = 8, deriv: int = 0) -> Vector:
    """Hampel's weight: one up to a, then a / u, and from b falling to zero at c.

    > MASS::psi.hampel(c(1, 4, 9))
    [1] 1.0 0.5 0.0
    """
    return _applied(Hampel(a, b, c), u, deriv)


@builtin("psi.bisquare")
def psi_bisquare(u: Doubles, c: float = 4.685, deriv: int = 0) -> Vector:
    """Tukey's weight, which falls smoothly from one to zero at c.

    > MASS::psi.bisquare(c(0, 1, 2), c = 2)
    [1] 1.0000 0.5625 0.0000
    """
    return _applied(Bisquare(c), u, deriv)
