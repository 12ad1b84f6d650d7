"""Runs of colours."""

from collections.abc import Callable, Mapping

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.grdevices.colours import side_by_side, spelt
from formula_repl.library.grdevices.devices import Devices
from formula_repl.plotting.colour_spaces import from_hsv
from formula_repl.plotting.colours import channels_of, grey_ramp
from formula_repl.runtime.builtins.converters import Doubles
from formula_repl.runtime.builtins.declaration import Builtin, Declaration, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Floats, Value, Vector, strings
from formula_repl.values.limits import require_memory

Hsv = tuple[float, float, float]


def _run(start: Hsv, end: Hsv, count: int) -> Floats:
    return np.linspace(start, end, count)


def _heat(n: int) -> list[Floats]:
    pale = n // 4
    edge = 1 / (2 * max(pale, 1))
    return [
        _run((0, 1, 1), (1 / 6, 1, 1), n - pale),
        _run((1 / 6, 1 - edge, 1), (1 / 6, edge, 1), pale),
    ]


def _terrain(n: int) -> list[Floats]:
    low, middle, high = (4 / 12, 1, 0.65), (2 / 12, 1, 0.9), (0, 0, 0.95)
    return [_run(low, middle, n // 2), _run(middle, high, n - n // 2 + 1)[1:]]


def _topo(n: int) -> list[Floats]:
    sea = _run((43 / 60, 1, 1), (31 / 60, 1, 1), n - 2 * (n // 3))
    land = _run((23 / 60, 1, 1), (11 / 60, 1, 1), n // 3)
    return [sea, land, _run((10 / 60, 1, 1), (6 / 60, 0.3, 1), n // 3)]


def _cyan_magenta(n: int) -> list[Floats]:
    half = n // 2
    cyan = _run((6 / 12, 0.5, 1), (6 / 12, 0 if n % 2 else 0.5 / max(half, 1), 1), n - half)
    return [cyan, _run((10 / 12, 0, 1), (10 / 12, 0.5, 1), half + 1)[1:]]


_SCHEMES: Mapping[str, Callable[[int], list[Floats]]] = {
    "heat.colors": _heat,
    "terrain.colors": _terrain,
    "topo.colors": _topo,
    "cm.colors": _cyan_magenta,
}


@builtin("rainbow")
def rainbow(
    n: int,
    s: float = 1,
    v: float = 1,
    start: float = 0,
    end: float | None = None,
    alpha: Doubles | None = None,
    rev: bool = False,
) -> Vector:
    """n colours evenly spaced in hue.

    > rainbow(3)
    [1] "#FF0000" "#00FF00" "#0000FF"
    """
    n = _count(n)
    end = max(1, n - 1) / max(n, 1) if end is None else end
    if not (0 <= start <= 1 and 0 <= end <= 1):
        raise RxError("'start' and 'end' must be in [0, 1]")
    return _finished(from_hsv(_run((start, s, v), (end + (start > end), s, v), n)), alpha, rev)


@builtin("heat.colors", "terrain.colors", "topo.colors", "cm.colors")
def scheme(context: Context, n: int, alpha: Doubles | None = None, rev: bool = False) -> Vector:
    """n colours that run in order: of heat, of land, of a map, or from cyan to magenta.

    > heat.colors(3)
    [1] "#FF0000" "#FF8000" "#FFFF00"
    """
    return _finished(from_hsv(np.vstack(_SCHEMES[context.name](_count(n)))), alpha, rev)


@builtin("gray.colors", "grey.colors")
def gray_colors(
    n: int,
    start: float = 0.3,
    end: float = 0.9,
    gamma: float = 2.2,
    alpha: Doubles | None = None,
    rev: bool = False,
) -> Vector:
    """n greys from dark to light.

    > gray.colors(3)
    [1] "#4D4D4D" "#AEAEAE" "#E6E6E6"
    """
    if not (0 <= start <= 1 and 0 <= end <= 1 and gamma > 0):
        raise RxError("'start' and 'end' must be in [0, 1], and 'gamma' positive")
    greys = channels_of(strings(grey_ramp(_count(n), start, end, gamma)))
    return _finished(greys[:, :3], alpha, rev)


@builtin("colorRampPalette")
def color_ramp_palette(context: Context, colors: Vector, alpha: bool = False) -> Value:
    """A function that gives n colours, blended evenly through these.

    > colorRampPalette(c("red", "blue"))(3)
    [1] "#FF0000" "#7F007F" "#0000FF"
    """
    if not len(colors) or colors.kind == "list":
        raise RxError("'colors' must be one or more colours")
    stops = channels_of(colors, context.state(Devices).palette)[:, : 3 + alpha]
    stops = np.repeat(stops, 2, axis=0) if len(stops) == 1 else stops
    places = np.linspace(0, 1, len(stops))

    def blend(n: int) -> Vector:
        """n colours along the ramp."""
        at = np.linspace(0, 1, _count(n))
        piece = np.clip(np.searchsorted(places, at, side="right") - 1, 0, len(stops) - 2)
        shares = ((at - places[piece]) / np.diff(places)[piece])[:, None]
        levels = np.where(
            shares < 1, stops[piece] + np.diff(stops, axis=0)[piece] * shares, stops[-1]
        )
        return spelt(np.trunc(levels * 255) / 255)

    return Builtin("ramp", blend, Declaration(("ramp",)))


def _count(n: int) -> int:
    require_memory(20 * n)
    return max(n, 0)


def _finished(channels: Floats, alpha: Floats | None, rev: bool) -> Vector:
    return spelt(side_by_side(*channels.T, alpha)[:: -1 if rev else 1])
