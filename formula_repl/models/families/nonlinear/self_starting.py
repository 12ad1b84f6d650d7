"""Curves that find their own starting values. See Pinheiro and Bates (2000), appendix C.

Each is linear in some parameters. The others are tried on a grid that spans the data, with the
linear ones solved for at each point, and the best point is then refined.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import product
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.optimisation.gauss_newton import Control, gauss_newton, linear_part
from formula_repl.values.core import Array, Floats

_MOST_GRID_ROWS = 2000
_GRID_POINTS = 13
_IMAGINARY_STEP = 1e-100


class SelfStarting(NamedTuple):
    inputs: tuple[str, ...]
    parameters: tuple[str, ...]
    # Of the inputs, and then the parameters.
    value: Callable[..., Array]
    # From the inputs and the response, values to try for each parameter that is not linear.
    grid: Callable[..., dict[str, Floats]]
    # Where two orders of the parameters give one curve, whether these are in the usual one.
    is_usual: Callable[..., bool] = lambda *_: True

    def gradient(self, inputs: list[Floats], parameters: list[Floats]) -> Floats:
        """By complex steps, which lose no digits."""
        nudges = 1j * _IMAGINARY_STEP * np.eye(len(parameters))
        moved = (self.value(*inputs, *map(np.add, parameters, nudge)) for nudge in nudges)
        return np.column_stack([values.imag / _IMAGINARY_STEP for values in moved])

    def initial(self, inputs: list[Floats], response: Floats, weights: Floats | None) -> Floats:
        if len(np.unique(inputs[-1])) < len(self.parameters):
            raise RxError("too few distinct input values to fit this curve")
        grid = self.grid(*inputs, response)
        is_linear = np.array([name not in grid for name in self.parameters])
        roots = np.ones(len(response)) if weights is None else np.sqrt(weights)

        def solved(others: Floats, rows: slice = slice(None)) -> tuple[Floats, Floats]:
            parameters = np.zeros(len(is_linear))
            parameters[~is_linear] = others
            own, target = [x[rows] for x in inputs], (roots * response)[rows]
            if not is_linear.any():
                return parameters, target - roots[rows] * self.value(*own, *parameters)
            units = parameters + np.eye(len(parameters))[is_linear]
            columns = np.column_stack([roots[rows] * self.value(*own, *unit) for unit in units])
            parameters[is_linear], residuals = linear_part(columns, target)
            return parameters, residuals

        tried, sample = [], slice(None, None, 1 + len(response) // _MOST_GRID_ROWS)
        for point in filter(lambda point: self.is_usual(*point), product(*grid.values())):
            with suppress(RxError):
                if np.isfinite(misfit := np.sum(solved(np.array(point), sample)[1] ** 2)):
                    tried.append((misfit, point))
        if not tried:
            raise RxError("no starting values suit these data", hint="Give them in 'start'.")
        start = np.array(min(tried)[1])
        # If this fails, the fit itself will say why.
        with suppress(RxError):
            start = gauss_newton(lambda at: solved(at)[1], start, Control(tol=1e-6)).parameters
        return solved(start)[0]


def _places(x: Floats) -> Floats:
    return np.linspace(x.min(), x.max(), _GRID_POINTS)


def _lengths(x: Floats) -> Floats:
    """From the gaps between the inputs up to a few times their range."""
    smallest = max(np.diff(np.unique(x)).min(), np.ptp(x) / 1000)
    return np.geomspace(smallest / 2, 4 * np.ptp(x), _GRID_POINTS)


def _log_rates(x: Floats) -> Floats:
    return -np.log(_lengths(x))


def _decay(x: Array, log_rate: Array) -> Array:
    return np.asarray(np.exp(-np.exp(log_rate) * x))


def _first_order(
    dose: Array, time: Array, leaving: Array, entering: Array, cleared: Array
) -> Array:
    scale = dose * np.exp(leaving + entering - cleared) / (np.exp(entering) - np.exp(leaving))
    return np.asarray(scale * (_decay(time, leaving) - _decay(time, entering)))


def _first_order_grid(dose: Floats, time: Floats, response: Floats) -> dict[str, Floats]:
    """The clearance is the dose over the area under the curve."""
    clearance = np.log(dose.mean() / (response.mean() * np.ptp(time)))
    return {
        "lKe": _log_rates(time),
        "lKa": _log_rates(time),
        "lCl": clearance + np.linspace(-1.5, 1.5, 7),
    }


def _gompertz_grid(x: Floats, _y: Floats) -> dict[str, Floats]:
    return {
        "b2": np.geomspace(0.1, 100, _GRID_POINTS),
        "b3": np.exp(-1 / np.append(_lengths(x), -_lengths(x))),
    }


def _weibull_grid(x: Floats, _y: Floats) -> dict[str, Floats]:
    powers = np.geomspace(0.5, 6, 7)
    return {"lrc": np.linspace(-6, 1, 43) * max(1, abs(np.log(x.max()))), "pwr": powers}


CURVES = {
    "SSasymp": SelfStarting(
        ("input",),
        ("Asym", "R0", "lrc"),
        lambda x, top, first, rate: top + (first - top) * _decay(x, rate),
        lambda x, _y: {"lrc": _log_rates(x)},
    ),
    "SSasympOff": SelfStarting(
        ("input",),
        ("Asym", "lrc", "c0"),
        lambda x, top, rate, zero: top * (1 - _decay(x - zero, rate)),
        lambda x, _y: {"lrc": _log_rates(x), "c0": np.append(_places(x), x.min() - _lengths(x))},
    ),
    "SSasympOrig": SelfStarting(
        ("input",),
        ("Asym", "lrc"),
        lambda x, top, rate: top * (1 - _decay(x, rate)),
        lambda x, _y: {"lrc": _log_rates(x)},
    ),
    "SSbiexp": SelfStarting(
        ("input",),
        ("A1", "lrc1", "A2", "lrc2"),
        lambda x, first, fast, second, slow: first * _decay(x, fast) + second * _decay(x, slow),
        lambda x, _y: {"lrc1": _log_rates(x), "lrc2": _log_rates(x)},
        lambda fast, slow: fast > slow,
    ),
    "SSfol": SelfStarting(
        ("Dose", "input"),
        ("lKe", "lKa", "lCl"),
        _first_order,
        _first_order_grid,
        lambda leaving, entering, _cleared: entering > leaving,
    ),
    "SSfpl": SelfStarting(
        ("input",),
        ("A", "B", "xmid", "scal"),
        lambda x, left, right, middle, scale: (
            left + (right - left) / (1 + np.exp((middle - x) / scale))
        ),
        lambda x, _y: {"xmid": _places(x), "scal": _lengths(x)},
    ),
    "SSgompertz": SelfStarting(
        ("x",),
        ("Asym", "b2", "b3"),
        lambda x, top, shift, base: top * np.exp(-shift * base**x),
        _gompertz_grid,
    ),
    "SSlogis": SelfStarting(
        ("input",),
        ("Asym", "xmid", "scal"),
        lambda x, top, middle, scale: top / (1 + np.exp((middle - x) / scale)),
        lambda x, _y: {"xmid": _places(x), "scal": np.append(_lengths(x), -_lengths(x))},
    ),
    "SSmicmen": SelfStarting(
        ("input",),
        ("Vm", "K"),
        lambda x, top, half: top * x / (half + x),
        lambda x, _y: {"K": _lengths(x)},
    ),
    "SSweibull": SelfStarting(
        ("x",),
        ("Asym", "Drop", "lrc", "pwr"),
        lambda x, top, drop, rate, power: top - drop * _decay(x**power, rate),
        _weibull_grid,
    ),
}
