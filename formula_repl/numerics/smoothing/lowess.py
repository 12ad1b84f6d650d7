"""Robust locally weighted regression: Cleveland (1979), JASA 74, 829-836."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints

# A distance within this share of nothing, or of the whole reach, counts as being there.
_NEGLIGIBLE = 0.001
_BATCH_CELLS = 2**14


class _Windows(NamedTuple):
    """Some neighbouring anchors, a column of their reaches, and the points that any reaches."""

    anchors: Ints
    reaches: Floats
    near: slice


def lowess(
    x: Floats, y: Floats, span: float = 2 / 3, iterations: int = 3, delta: float | None = None
) -> tuple[Floats, Floats]:
    """Sorted x, and the smooth at each. The points must be finite.

    Lines are fitted at points about `delta` apart, and the smooth is interpolated between.
    """
    order = np.argsort(x, kind="stable")
    x, y = x[order], y[order]
    if len(x) < 2:
        return x, y
    count = max(2, min(len(x), int(min(span, 1) * len(x) + 1e-7)))
    anchors = _anchors(x, 0.01 * (x[-1] - x[0]) if delta is None else delta)
    # A window of `count` points slides right for as long as that brings its far end nearer.
    starts = np.searchsorted(x[: len(x) - count] + x[count:], 2 * x[anchors])
    reaches = np.maximum(x[anchors] - x[starts], x[starts + count - 1] - x[anchors])
    # Every point tied with an anchor counts, though the window be full.
    stops = np.maximum(starts + count, np.searchsorted(x, x[anchors], side="right"))
    batches = [
        _Windows(anchors[own], reaches[own, None], slice(starts[own][0], stops[own].max()))
        for own in _batches(starts, stops)
    ]
    robustness = np.ones(len(x))
    for _ in range(iterations + 1):
        fits = [_local_lines(x, y, robustness, windows) for windows in batches]
        smooth = np.interp(x, x[anchors], np.concatenate(fits))
        misses = np.abs(y - smooth)
        reach = 6 * float(np.median(misses))
        if reach <= 1e-7 * misses.mean():
            break
        robustness = taper(misses, reach, 2)
    return x, smooth


def _anchors(x: Floats, delta: float) -> Ints:
    """Where to fit: each time, the furthest point within `delta`, or else the next one."""
    anchors, points = [0], x.tolist()
    while (here := points[anchors[-1]]) < points[-1]:
        anchors.append(max(bisect_right(points, here), bisect_right(points, here + delta) - 1))
    return np.array(anchors)


def _batches(starts: Ints, stops: Ints) -> Iterator[slice]:
    """Runs of windows that are small enough to be fitted together."""
    first, left = 0, starts.tolist()
    for place, stop in enumerate(stops.tolist()):
        if place > first and (place + 1 - first) * (stop - left[first]) > _BATCH_CELLS:
            yield slice(first, place)
            first = place
    yield slice(first, None)


def taper(distances: Floats, reach: Floats | float, power: int) -> Floats:
    """Bisquare weights for power 2, and tricube weights for 3."""
    shares = distances / np.where(reach, reach, 1)
    rest = 1 - (shares * shares if power == 2 else shares * shares * shares)
    weights = rest * rest if power == 2 else rest * rest * rest
    weights[distances > (1 - _NEGLIGIBLE) * reach] = 0
    weights[distances <= _NEGLIGIBLE * reach] = 1
    return weights


def _local_lines(x: Floats, y: Floats, robustness: Floats, windows: _Windows) -> Floats:
    anchors, reaches, near = windows
    offsets = x[near] - x[anchors, None]
    weights = taper(np.abs(offsets), reaches, 3)
    weights *= robustness[near]
    totals = weights.sum(axis=1)
    weights /= np.where(totals > 0, totals, 1)[:, None]
    centres, levels = _dots(weights, offsets), _dots(weights, y[near])
    offsets -= centres[:, None]
    weights *= offsets
    spreads = _dots(weights, offsets)
    is_sloped = (reaches[:, 0] > 0) & (spreads > (_NEGLIGIBLE * (x[-1] - x[0])) ** 2)
    levels -= centres * _dots(weights, y[near]) / np.where(is_sloped, spreads, np.inf)
    return np.where(totals > 0, levels, y[anchors])


def _dots(a: Floats, b: Floats) -> Floats:
    """By row. Not `@`, which would wake a pool of threads for each of these small products."""
    return np.asarray(np.einsum("...i,...i", a, b))
