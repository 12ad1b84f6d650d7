"""Ranks, and the nine sample quantiles of Hyndman and Fan (1996)."""

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints
from formula_repl.numerics.segments import Segments, Whole

# For each continuous type, the k-th smallest of n has probability (k - a) / (n + 1 - a - b).
_PLOTTING_POSITIONS = {4: (0, 1), 5: (0.5, 0.5), 6: (0, 0), 8: (1 / 3, 1 / 3), 9: (3 / 8, 3 / 8)}
_FUZZ = 4 * np.finfo(float).eps


def median(x: Floats) -> float:
    """Of one or more numbers with no NaN."""
    middle = (len(x) - 1) // 2, len(x) // 2
    below, above = map(np.sort(x).item, middle)
    return float(below if below == above else below / 2 + above / 2)


def medians(x: Floats, segments: Segments) -> Floats:
    """Of each segment of numbers with no NaN."""
    places = (segments.counts[:, None] - np.array([1, 0])) // 2
    below, above = segments.order_statistics(x, places).T
    return np.asarray(np.where(below == above, below, below / 2 + above / 2))


def quantiles_by_segment(x: Floats, segments: Segments, probabilities: Floats, kind: int) -> Floats:
    """A row for each segment of numbers with no NaN."""
    n = segments.counts[:, None]
    if kind == 7:
        places = 1 + (n - 1) * probabilities
        ranks = np.floor(places)
        share = places - ranks
    elif kind <= 3:
        places = n * probabilities - (0.5 if kind == 3 else 0)
        ranks = np.floor(places * (1 + _FUZZ))
        at_a_step = ranks % 2 if kind == 3 else 0.5 if kind == 2 else 0.0
        share = np.where(places > ranks, 1.0, at_a_step)
    else:
        a, b = _PLOTTING_POSITIONS[kind]
        places = a + probabilities * (n + 1 - a - b)
        ranks = np.floor(places * (1 + _FUZZ))
        share = np.where(np.abs(places - ranks) < _FUZZ, 0, places - ranks)
    found = segments.order_statistics(x, np.hstack([ranks - 1, ranks]).astype(int))
    below, above = found[:, : len(probabilities)], found[:, len(probabilities) :]
    between: Floats = np.where(share == 1, above, (1 - share) * below + share * above)
    return np.asarray(np.where((share <= 0) | (below == above), below, between))


def quantiles_of_type(x: Floats, probabilities: Floats, kind: int) -> Floats:
    """Of one or more numbers with no NaN."""
    return np.asarray(quantiles_by_segment(x, Whole(len(x)), probabilities, kind)[0])


def five_numbers(x: Floats) -> Floats:
    """Tukey's extremes, hinges and median, of one or more numbers with no NaN."""
    n, ordered = len(x), np.sort(x)
    hinge = (n + 3) // 2 / 2
    places = np.array([1, hinge, (n + 1) / 2, n + 1 - hinge, n]) - 1
    below, above = ordered[np.floor(places).astype(int)], ordered[np.ceil(places).astype(int)]
    return np.asarray(0.5 * (below + above))


def midranks(x: Floats) -> Floats:
    """Ranks from 1, with ties sharing their average. NaN stays NaN."""
    _, groups, sizes = np.unique(x, return_inverse=True, return_counts=True)
    return np.where(np.isnan(x), np.nan, (np.cumsum(sizes) - (sizes - 1) / 2)[groups])


def tie_sizes(x: Floats) -> Floats:
    """How often each distinct value occurs."""
    return np.unique(x, return_counts=True)[1].astype(float)


def concordance(x: Floats, y: Floats) -> float:
    """Kendall's score: pairs that x and y order alike, less those they order oppositely."""
    x_codes, y_codes = (np.unique(v, return_inverse=True)[1] for v in (x, y))
    joint = np.sort(x_codes * len(x) + y_codes)
    untied = _pairs(np.array([len(x)])) - _pairs(tie_sizes(x)) - _pairs(tie_sizes(y))
    untied += _pairs(np.unique(joint, return_counts=True)[1])
    return untied - 2 * _inversions(joint % len(x))


def _pairs(sizes: Floats | Ints) -> float:
    return float((sizes * (sizes - 1)).sum() / 2)


def _inversions(codes: Ints) -> int:
    """Pairs out of order, each counted at the highest bit in which its two codes differ."""
    count = 0
    for bit in reversed(range(int(codes.max(initial=0)).bit_length())):
        # The codes are by now in order of their higher bits, and otherwise as they came.
        higher, is_set = codes >> bit + 1, codes >> bit & 1
        set_before = np.cumsum(is_set) - is_set
        in_group = set_before - set_before[np.searchsorted(higher, higher)]
        count += int(in_group[is_set == 0].sum())
        codes = codes[np.argsort(codes >> bit, kind="stable")]
    return count
