"""Palettes that run evenly in hue, chroma and lightness (Zeileis and others, 2020)."""

from typing import NamedTuple

import numpy as np

from formula_repl.errors import advise
from formula_repl.library.grdevices.colours import side_by_side, spelt
from formula_repl.plotting.colour_spaces import from_hcl
from formula_repl.runtime.builtins.converters import Doubles
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.values.core import Vector
from formula_repl.values.limits import require_memory


class Path(NamedTuple):
    """Each pair runs from the first colour to the last."""

    hue: tuple[float, float]
    chroma: tuple[float, float]
    lightness: tuple[float, float]
    # How quickly chroma and lightness change, and the chroma on the way, if it peaks there.
    powers: tuple[float, float]
    peak: float | None = None


_PATHS = {
    "viridis": Path((300, 75), (40, 95), (15, 90), (1, 1.1)),
    "plasma": Path((-100, 100), (60, 100), (15, 95), (2, 0.9)),
    "ylorrd": Path((5, 85), (75, 40), (25, 99), (1.6, 1.3), 180),
    "blues": Path((260, 220), (45, 5), (25, 98), (1.2, 1.3), 70),
    "heat": Path((0, 90), (80, 30), (30, 90), (0.2, 2)),
    "terrain": Path((130, 0), (80, 0), (60, 95), (0.1, 1)),
    "grays": Path((0, 0), (0, 0), (10, 98), (1.3, 1.3)),
}


@builtin("hcl.colors")
def hcl_colors(
    n: int, palette: str = "viridis", alpha: Doubles | None = None, rev: bool = False
) -> Vector:
    """n colours from dark to light: viridis, plasma, YlOrRd, Blues, Heat, Terrain or Grays.

    > hcl.colors(3)
    [1] "#4B0055" "#009B95" "#FDE333"
    """
    require_memory(20 * n)
    if palette.lower() not in _PATHS:
        advise(f"hcl.colors() has no palette '{palette}', and uses viridis")
    hue, chroma, lightness, powers, peak = _PATHS.get(palette.lower(), _PATHS["viridis"])
    left = np.linspace(1, 0, max(n, 0))
    stops, chromas = [0.0, 1.0], [chroma[1], chroma[0]]
    if peak is not None:
        rise, fall = abs(peak - chroma[1]), abs(peak - chroma[0])
        stops.insert(1, rise / (rise + fall))
        chromas.insert(1, peak)
    coordinates = [
        np.interp(left, (0, 1), hue[::-1]),
        np.interp(left ** powers[0], stops, chromas),
        np.interp(left ** powers[1], (0, 1), lightness[::-1]),
    ]
    channels = from_hcl(np.column_stack(coordinates))
    return spelt(side_by_side(*channels.T, alpha)[:: -1 if rev else 1])
