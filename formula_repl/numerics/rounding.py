"""Rounding to decimals and to significant figures, with R's results at the halves."""

import math

import numpy as np

from formula_repl.numerics.arrays import Floats

_DOUBLE_DIGITS = 15
_SCALES: dict[float, float] = {decimals: 10.0**decimals for decimals in range(_DOUBLE_DIGITS + 1)}
# Scaling a number to below this size moves it by too little to carry it from there to a half.
_MODEST, _CLEAR_OF_HALF = 1e9, 0.499999


def round_to(x: Floats, decimals: Floats | float) -> Floats:
    """The nearer of the two candidates as doubles, so 0.15 gives 0.1; on a tie, the even one."""
    if isinstance(decimals, np.ndarray) and decimals.size == 1:
        decimals = decimals.item()
    if isinstance(decimals, np.ndarray) or decimals not in _SCALES or np.ndim(x) != 1:
        return _weighed(x, decimals)
    scale = _SCALES[decimals]
    with np.errstate(all="ignore"):
        nearest = np.rint(scaled := x * scale)
        is_clear = (np.abs(scaled - nearest) < _CLEAR_OF_HALF) & (np.abs(scaled) < _MODEST)
    result = nearest / scale
    if np.count_nonzero(is_clear) < len(x):
        result[~is_clear] = _weighed(x[~is_clear], decimals)
    return result


def clearly_rounded(x: float, decimals: int) -> float | None:
    """`round_to` for one number, unless it is near a tie or very large."""
    if (scale := _SCALES.get(decimals)) is None or not abs(scaled := x * scale) < _MODEST:
        return None
    nearest = round(scaled)
    return math.copysign(nearest / scale, x) if abs(scaled - nearest) < _CLEAR_OF_HALF else None


def _weighed(x: Floats, decimals: Floats | float) -> Floats:
    with np.errstate(all="ignore"):
        decimals = np.clip(np.floor(np.asarray(decimals) + 0.5), -308, 308)
        size, scale = np.abs(x), 10.0**decimals
        scaled = size * scale
        steps = np.floor(scaled)
        below, above = steps / scale, np.ceil(scaled) / scale
        if (decimals < 0).any():
            below, above = (np.where(decimals < 0, np.rint(c), c) for c in (below, above))
        down, up = size - below, above - size
        nearest = np.where((down < up) | ((down == up) & (steps % 2 == 0)), below, above)
        has_room = decimals + (np.frexp(size)[1] - 0.5) * math.log10(2) <= _DOUBLE_DIGITS
        return np.where(has_room & np.isfinite(scaled), np.copysign(nearest, x), x)


def significant(x: Floats, digits: Floats | float) -> Floats:
    with np.errstate(all="ignore"):
        shift = np.maximum(np.rint(digits), 1) - 1 - np.floor(np.log10(np.abs(x)))
        # Powers of ten are exact only when positive, so divide rather than multiply by 0.1.
        scale = 10.0 ** np.abs(shift)
        rounded = np.where(shift >= 0, np.rint(x * scale) / scale, np.rint(x / scale) * scale)
        return np.where(np.isfinite(rounded) & (np.asarray(digits) <= 22), rounded, x)


def zap_small(x: Floats, digits: int) -> Floats:
    """Round so that the largest keeps `digits` figures, which turns mere noise into zero."""
    largest = np.abs(x[np.isfinite(x)]).max(initial=0)
    return round_to(x, max(0, digits - math.log10(largest)) if largest else digits)
