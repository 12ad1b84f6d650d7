"""Turning numbers into a factor of intervals."""

from itertools import pairwise

import numpy as np

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.converters import Doubles
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Floats, Ints, Vector, masked
from formula_repl.values.factor import Factor
from formula_repl.values.limits import require_memory

_MOST_LABEL_DIGITS = 12
_FEW_EDGES = 24


@builtin("cut", "cut.default", generic=True)
def cut(
    x: Doubles,
    breaks: Doubles,
    labels: Vector | None = None,
    include_lowest: bool = False,
    right: bool = True,
    dig_lab: int = 3,
    ordered__result: bool = False,
) -> Vector:
    """Say which interval each number is in. One number as `breaks` asks for so many equal ones.

    > cut(c(1, 7), breaks = c(0, 5, 10))
    [1] (0,5]  (5,10]
    Levels: (0,5] (5,10]
    """
    edges = _equal_edges(x, breaks[0]) if len(breaks) == 1 else np.sort(breaks[~np.isnan(breaks)])
    if len(edges) < 2 or (edges[1:] == edges[:-1]).any():
        raise RxError("'breaks' are not unique" if len(edges) > 1 else "invalid 'breaks'")
    count = len(edges) - 1
    codes = _edges_below(edges, x, right) - 1
    if include_lowest:
        codes[x == edges[0 if right else -1]] = 0 if right else count - 1
    codes[codes >= count] = -1
    if labels is not None and labels.kind == "logical" and labels.items() == [False]:
        return masked("integer", codes + 1, codes < 0)
    names = text_items(labels) if labels else _labels(edges, dig_lab, right, include_lowest)
    if len(names) != count:
        raise RxError("number of intervals and length of 'labels' differ")
    return Factor(codes, names, ordered__result).merge_equal_levels().to_value()


def _edges_below(edges: Floats, x: Floats, strictly: bool) -> Ints:
    """With few edges, comparing with each beats a search, whose branches cannot be foreseen."""
    if len(edges) > _FEW_EDGES or len(x) < _FEW_EDGES * len(edges):
        return np.searchsorted(edges, x, side="left" if strictly else "right")
    passed = (np.less if strictly else np.less_equal)(edges[:, None], x)
    return np.asarray(passed.sum(axis=0, dtype=np.int8), dtype=np.int64)


def _equal_edges(x: Floats, count: float) -> Floats:
    """Equal intervals, whose outer edges are moved out by a thousandth of the range."""
    known = x[~np.isnan(x)]
    if not 2 <= count < np.inf:
        raise RxError("invalid number of intervals")
    if not len(known) or not np.isfinite(known).all():
        raise RxError("cut() needs finite numbers to choose intervals from")
    require_memory(count * 16)
    low, high = float(known.min()), float(known.max())
    margin = (high - low or abs(low) or 1) / 1000
    if low == high:
        return np.linspace(low - margin, high + margin, int(count) + 1)
    edges = np.linspace(low, high, int(count) + 1)
    edges[[0, -1]] = low - margin, high + margin
    return edges


def _labels(edges: Floats, digits: int, right: bool, include_lowest: bool) -> list[str]:
    for shown in range(max(digits, 1), max(digits, _MOST_LABEL_DIGITS) + 1):
        texts = [f"{edge + 0:.{min(shown, 50)}g}" for edge in edges.tolist()]
        if len(set(texts)) == len(texts):
            break
    else:
        return [f"Range_{place}" for place in range(1, len(edges))]
    infinities = {"-inf": "-Inf", "inf": " Inf" if "-inf" in texts else "Inf"}
    texts = [infinities.get(text, text) for text in texts]
    names = [f"({a},{b}]" if right else f"[{a},{b})" for a, b in pairwise(texts)]
    if include_lowest and right:
        names[0] = "[" + names[0][1:]
    elif include_lowest:
        names[-1] = names[-1][:-1] + "]"
    return names
