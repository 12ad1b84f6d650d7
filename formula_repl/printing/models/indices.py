"""The lists and ruled tables in which the performance package shows its measures."""

import math
from collections.abc import Iterator, Mapping

from formula_repl.printing.layout import pad_all, widest


def fixed(number: float, decimals: int) -> str:
    return "NA" if math.isnan(number) else f"{number:.{decimals}f}"


def labelled_lines(numbers: Mapping[str, float], decimals: int) -> list[str]:
    labels = pad_all([*numbers])
    return [
        f"  {label}: {fixed(x, decimals)}"
        for label, x in zip(labels, numbers.values(), strict=True)
    ]


def ruled_lines(columns: Mapping[str, list[str]], width: int) -> Iterator[str]:
    """A table that is too wide goes on below, with its first column again."""
    first, *others = (
        pad_all([name, *cells], "right" if place else "left")
        for place, (name, cells) in enumerate(columns.items())
    )
    panels = [[first]]
    for column in others:
        if (
            len(panels[-1]) > 1
            and sum(widest(each) + 3 for each in panels[-1]) + widest(column) > width
        ):
            panels.append([first])
        panels[-1].append(column)
    for count, panel in enumerate(panels):
        header, *rows = (" | ".join(cells) for cells in zip(*panel, strict=True))
        yield from (*[""] * (count > 0), header, "-" * widest([header]), *rows)
