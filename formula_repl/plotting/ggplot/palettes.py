"""ggplot2's colour gradients, which run straight through CIE Lab space and not through RGB."""

from collections.abc import Sequence

import numpy as np

from formula_repl.numerics.arrays import Floats
from formula_repl.plotting.colours import from_channels, to_channels

_STEPS = 257
_TO_XYZ = np.array(
    [
        [0.4124564, 0.3575761, 0.1804375],
        [0.2126729, 0.7151522, 0.072175],
        [0.0193339, 0.119192, 0.9503041],
    ]
)
_TO_WHITE_SHARES = _TO_XYZ / _TO_XYZ.sum(axis=1, keepdims=True)
_KNEE = 6 / 29


def gradient(colours: Sequence[str], places: Sequence[float] | None = None) -> list[str]:
    """Closely spaced colours along a gradient through these, which sit at `places` from 0 to 1."""
    stops = _to_lab(np.array([to_channels(colour)[:3] for colour in colours]))
    at = np.linspace(0, 1, len(stops)) if places is None else np.array(places)
    steps = [np.interp(np.linspace(0, 1, _STEPS), at, channel) for channel in stops.T]
    return from_channels(_from_lab(np.column_stack(steps)))


def _to_lab(rgb: Floats) -> Floats:
    """The three cube roots of which L, a and b are linear combinations."""
    light = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    shares = light @ _TO_WHITE_SHARES.T
    roots: Floats = np.where(shares > _KNEE**3, np.cbrt(shares), shares / (3 * _KNEE**2) + 4 / 29)
    return roots


def _from_lab(roots: Floats) -> Floats:
    shares = np.where(roots > _KNEE, roots**3, 3 * _KNEE**2 * (roots - 4 / 29))
    light = np.clip(shares @ np.linalg.inv(_TO_WHITE_SHARES).T, 0, 1)
    rgb: Floats = np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)
    return rgb
