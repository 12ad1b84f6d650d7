"""Pieces that both packages print."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from formula_repl.numerics.rounding import round_to
from formula_repl.printing.layout import Column, pad_all
from formula_repl.printing.style import Style
from formula_repl.syntax.deparse import deparse_lines
from formula_repl.syntax.nodes import Node
from formula_repl.values.core import Floats

# R's `abbreviate`: names, and the length to shorten them to.
Abbreviate: TypeAlias = Callable[[Sequence[str], int], list[str]]


def one_line(node: Node) -> str:
    return " ".join(deparse_lines(node))


def lower_triangle(
    correlation: Floats, headers: Sequence[str], style: Style, decimals: int = 3
) -> list[Column]:
    """The columns below the diagonal, for every row but the first."""
    size = len(correlation)
    cells = pad_all(
        style.numbers(round_to(correlation.ravel(), decimals).tolist(), nsmall=decimals)
    )
    return [
        Column(headers[j], [cells[i * size + j] if i > j else "" for i in range(1, size)], "left")
        for j in range(size - 1)
    ]
