"""The table of bootstrap confidence intervals."""

import math
from collections.abc import Iterator, Mapping

from formula_repl.printing.layout import pad_all
from formula_repl.printing.style import Style
from formula_repl.values.core import Floats

_TITLES = {
    "normal": "     Normal        ",
    "basic": "     Basic         ",
    "percent": "    Percentile     ",
    "bca": "      BCa          ",
}
# An end is unstable if no more than this many replicates lie at it or beyond.
_FEW = 10


def interval_lines(tables: Mapping[str, Floats], estimate: float, count: int) -> Iterator[str]:
    """Each table has a row for each level: that level, perhaps two ranks, and two ends."""
    decimals = min(max(4 - math.ceil(math.log10(abs(estimate) or 1e-4)), 0), 4)
    kinds, levels = list(tables), next(iter(tables.values()))[:, 0]
    cells = _cells(tables, decimals)
    yield from ("", "Intervals : ")
    for turn, panel in enumerate([kinds[:2], kinds[2:]] if len(kinds) > 3 else [kinds]):
        yield from [""] * turn
        yield " ".join(["Level", *(_TITLES[kind] for kind in panel)])
        for row, level in enumerate(levels):
            yield " ".join([f"{100 * level:g}%  ", *(cells[kind][row] for kind in panel)])
    yield "Calculations and Intervals on Original Scale"
    for kind, table in tables.items():
        if kind != "normal":
            yield from _cautions(_TITLES[kind].strip(), table[:, 1:3], count)


def _cells(tables: Mapping[str, Floats], decimals: int) -> dict[str, list[str]]:
    """All the ends share one format, with room for two digits before the point."""
    numbers = [end for table in tables.values() for end in table[:, -2:].round(decimals).flat]
    ends = iter(pad_all(Style(digits=15, scipen=99).numbers([*numbers, 10])))
    return {
        kind: [f"({next(ends)}, {next(ends)} )  " for _ in table] for kind, table in tables.items()
    }


def _cautions(title: str, ranks: Floats, count: int) -> Iterator[str]:
    depth = min(ranks.min(), count + 1 - ranks.max())
    if depth <= 1:
        yield f"Warning : {title} Intervals used Extreme Quantiles"
    if depth <= _FEW:
        yield f"Some {title if title == 'BCa' else title.lower()} intervals may be unstable"
