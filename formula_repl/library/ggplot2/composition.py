"""Plots joined by patchwork's operators, which may nest."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import ClassVar

from formula_repl.library.ggplot2.page import Page, grid_shape
from formula_repl.plotting.ggplot.spec import Plot
from formula_repl.values.record import Record

# Where something starts and ends, as shares of the page's height or width.
Stretch = tuple[Fraction, Fraction]
_WHOLE = Fraction(0), Fraction(1)


@dataclass(frozen=True)
class Arrangement:
    """What `plot_layout` and `plot_annotation` ask for. Zero or empty leaves a setting alone."""

    nrow: int = 0
    ncol: int = 0
    widths: tuple[float, ...] = ()
    heights: tuple[float, ...] = ()
    title: str = ""

    def to_value(self) -> Record:
        return Record(self, {}, ["plot_layout"])

    def updated(self, changes: "Arrangement") -> "Arrangement":
        kept = replace(self, nrow=0, ncol=0) if changes.nrow or changes.ncol else self
        return replace(kept, **{name: new for name, new in vars(changes).items() if new})

    def shape(self, count: int) -> tuple[int, int]:
        rows = self.nrow or (len(self.heights) if len(self.heights) > 1 else 0)
        columns = self.ncol or (len(self.widths) if len(self.widths) > 1 else 0)
        if not rows and not columns:
            columns = count if count <= 3 else math.ceil(math.sqrt(count))
        return grid_shape(count, rows, columns)


@dataclass(frozen=True)
class Composition:
    description: ClassVar[str] = "ggplots joined with +, | or /"
    parts: "tuple[Plot | Composition, ...]"
    arrangement: Arrangement = Arrangement()

    @classmethod
    def of(cls, part: "Plot | Composition") -> "Composition":
        return part if isinstance(part, Composition) else cls((part,))

    def to_value(self) -> Record:
        return Record(self, {}, ["patchwork", "gg"])

    def changing(self, change: Callable[[Plot], Plot], *, every: bool) -> "Composition":
        """With a change made to the last plot, or to every one."""
        first = 0 if every else len(self.parts) - 1
        changed = (
            change(part) if isinstance(part, Plot) else part.changing(change, every=every)
            for part in self.parts[first:]
        )
        return replace(self, parts=(*self.parts[:first], *changed))

    def to_page(self) -> Page:
        """One grid, with a line wherever any plot has an edge."""
        plots, downs, acrosses = zip(*self._placed(_WHOLE, _WHOLE), strict=True)
        (heights, rows), (widths, columns) = _grid_lines(downs), _grid_lines(acrosses)
        spans = tuple(zip(rows, columns, strict=True))
        return Page(plots, widths, heights, self.arrangement.title, spans)

    def _placed(self, down: Stretch, across: Stretch) -> Iterator[tuple[Plot, Stretch, Stretch]]:
        nrow, ncol = self.arrangement.shape(len(self.parts))
        rows = _divided(down, self.arrangement.heights, nrow)
        columns = _divided(across, self.arrangement.widths, ncol)
        for place, part in enumerate(self.parts):
            cell = rows[place // ncol], columns[place % ncol]
            yield from [(part, *cell)] if isinstance(part, Plot) else part._placed(*cell)


def _divided(whole: Stretch, sizes: tuple[float, ...], count: int) -> list[Stretch]:
    shares = [Fraction(sizes[place % len(sizes)] if sizes else 1) for place in range(count)]
    unit = (whole[1] - whole[0]) / sum(shares)
    return list(pairwise(accumulate((share * unit for share in shares), initial=whole[0])))


def _grid_lines(stretches: tuple[Stretch, ...]) -> tuple[tuple[float, ...], list[slice]]:
    """The sizes of the grid's rows or columns, and those that each stretch covers."""
    edges = sorted({*_WHOLE, *(edge for stretch in stretches for edge in stretch)})
    sizes = tuple(float(end - start) for start, end in pairwise(edges))
    return sizes, [slice(edges.index(start), edges.index(end)) for start, end in stretches]
