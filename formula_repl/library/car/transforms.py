"""Families of powers, and the logit."""

from collections.abc import Callable

import numpy as np

from formula_repl.errors import RxError, note, warn
from formula_repl.library.arguments.matrices import matrix_of
from formula_repl.runtime.builtins.converters import Doubles, Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import Floats, Vector, doubles_or_na
from formula_repl.values.frame import is_frame
from formula_repl.values.matrix import matrix

_NO_POWER = 1e-6


@builtin("bcPower")
def bc_power(
    U: Vector, lambda_: Doubles, jacobian_adjusted: bool = False, gamma: Doubles | None = None
) -> Vector:
    """(U^lambda - 1) / lambda, which is the logarithm when lambda is 0. `gamma` is added first.

    > bcPower(c(1, 4, 9), 0.5)
    [1] 0 2 4
    """

    def transformed(x: Floats, power: float) -> Floats:
        logs = np.log(_positive(x))
        return _box_cox(logs, power) * (_unit(logs, power) if jacobian_adjusted else 1)

    return _by_column(U, lambda_, gamma, transformed, "{}^0")


@builtin("basicPower")
def basic_power(U: Vector, lambda_: Doubles, gamma: Doubles | None = None) -> Vector:
    """U^lambda, or the logarithm when lambda is 0. `gamma` is added first.

    > basicPower(c(1, 4, 9), 0.5)
    [1] 1 2 3
    """

    def transformed(x: Floats, power: float) -> Floats:
        return _positive(x) ** power if abs(power) > _NO_POWER else np.log(_positive(x))

    return _by_column(U, lambda_, gamma, transformed, "log({})")


@builtin("yjPower")
def yj_power(U: Vector, lambda_: Doubles, jacobian_adjusted: bool = False) -> Vector:
    """The powers of Yeo and Johnson (2000), which allow zero and negative values.

    > yjPower(c(-1, 0, 3), 0.5)
    [1] -1.218951  0.000000  2.000000
    """

    def transformed(x: Floats, power: float) -> Floats:
        logs = np.log1p(np.abs(x))
        result = np.where(x < 0, -_box_cox(logs, 2 - power), _box_cox(logs, power))
        return result * (_unit(np.sign(x) * logs, power) if jacobian_adjusted else 1)

    return _by_column(U, lambda_, None, transformed, "{}^0")


@builtin("logit")
def logit(p: Numbers, percents: bool | None = None, adjust: float | None = None) -> Vector:
    """The log of the odds. Values above 1 make them all percentages.

    If any is 0 or 1, all are first squeezed to lie `adjust` from the ends, by default 0.025.

    > logit(c(0.2, 0.5))
    [1] -1.386294  0.000000
    """
    shares = as_floats(p)
    if percents is None and (percents := bool((shares > 1).any())):
        note("Note: largest value of p > 1 so values of p interpreted as percents")
    scale = 100 if percents else 1
    if ((shares < 0) | (shares > scale)).any():
        raise RxError(f"p must be in the range 0 to {scale}")
    if adjust is None and np.isin(shares, (0, scale)).any():
        adjust = 0.025
        warn("proportions remapped to (0.025, 0.975)")
    squeezed = 0.5 + (1 - 2 * adjust) * (shares / scale - 0.5) if adjust else shares / scale
    return doubles_or_na(np.log(squeezed / (1 - squeezed))).with_attrs(
        p.only("names", "dim", "dimnames")
    )


def _positive(x: Floats) -> Floats:
    if (x <= 0).any():
        raise RxError("First argument must be strictly positive.")
    return x


def _box_cox(logs: Floats, power: float) -> Floats:
    return np.expm1(power * logs) / power if abs(power) > _NO_POWER else logs


def _unit(logs: Floats, power: float) -> float:
    """What makes the Jacobian of the transformation 1."""
    known = logs[~np.isnan(logs)]
    return float(np.exp(known.mean() * (1 - power))) if len(known) else 1.0


def _by_column(
    values: Vector,
    powers: Floats,
    shifts: Floats | None,
    transformed: Callable[[Floats, float], Floats],
    log_title: str,
) -> Vector:
    numbers, rows, columns = matrix_of(values)
    count = numbers.shape[1]
    if len(powers) not in (1, count) or (shifts is not None and len(shifts) not in (1, count)):
        raise RxError("give one power and shift, or one for each column")
    powers, shifted = np.resize(powers, count), numbers + (0 if shifts is None else shifts)
    result = np.reshape([*map(transformed, shifted.T, powers)], (count, len(numbers))).T
    if shifts is None and not values.dim and not is_frame(values):
        return doubles_or_na(result.ravel(), values.name_vector)
    names = text_items(columns) if columns else [f"Z{place + 1}" for place in range(count)]
    titles = (
        f"{n}^{round(p, 2):g}" if p else log_title.format(n)
        for n, p in zip(names, powers, strict=True)
    )
    return matrix(result, rows, titles)
