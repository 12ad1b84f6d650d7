"""Robust locally weighted regression: Cleveland (1979), JASA 74, 829-836."""

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints

# A distance within this share of nothing, or of the whole reach, counts as being there.
_NEGLIGIBLE = 0.001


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
    robustness = np.ones(len(x))
    for _ in range(iterations + 1):
        fits = [
            _local_line(x, y, robustness, anchor, start, count)
            for anchor, start in zip(anchors.tolist(), starts.tolist(), strict=True)
        ]
        smooth = np.interp(x, x[anchors], fits)
        misses = np.abs(y - smooth)
        reach = 6 * float(np.median(misses))
        if reach <= 1e-7 * misses.mean():
            break
        robustness = taper(misses, reach, 2)
    return x, smooth


def _anchors(x: Floats, delta: float) -> Ints:
    """Where to fit: each time, the furthest point within `delta`, or else the next one."""
    anchors = [0]
    while x[anchors[-1]] < x[-1]:
        here = x[anchors[-1]]
        following, beyond = np.searchsorted(x, (here, here + delta), side="right").tolist()
        anchors.append(max(following, beyond - 1))
    return np.array(anchors)


def taper(distances: Floats, reach: float, power: int) -> Floats:
    """Bisquare weights for power 2, and tricube weights for 3."""
    shares = distances / (reach or 1)
    rest = 1 - (shares * shares if power == 2 else shares * shares * shares)
    weights = rest * rest if power == 2 else rest * rest * rest
    weights[distances > (1 - _NEGLIGIBLE) * reach] = 0
    weights[distances <= _NEGLIGIBLE * reach] = 1
    return weights


def _local_line(
    x: Floats, y: Floats, robustness: Floats, anchor: int, start: int, count: int
) -> float:
    here = x[anchor]
    reach = max(here - x[start], x[start + count - 1] - here)
    # Every point tied with this one counts, though the window be full.
    near = slice(start, max(start + count, int(np.searchsorted(x, here, side="right"))))
    offsets = x[near] - here
    weights = taper(np.abs(offsets), reach, 3) * robustness[near]
    if (total := weights.sum()) <= 0:
        return float(y[anchor])
    weights /= total
    centre, level = _dot(weights, offsets), _dot(weights, y[near])
    offsets -= centre
    weights *= offsets
    spread = _dot(weights, offsets)
    if reach > 0 and np.sqrt(spread) > _NEGLIGIBLE * (x[-1] - x[0]):
        level -= centre * _dot(weights, y[near]) / spread
    return level


def _dot(a: Floats, b: Floats) -> float:
    """Not `@`, which would wake a pool of threads for each of these many small products."""
    return float(np.einsum("i,i", a, b))
