"""Stem-and-leaf displays."""

import math
from collections.abc import Iterator

import numpy as np

from formula_repl.printing.layout import pad_all
from formula_repl.values.core import Floats, Ints, Mask
from formula_repl.values.limits import require_memory

# What a row may span, counted in the leaves' unit.
_SPANS = (5, 10, 20)
_MARGIN = 12


def stem_lines(numbers: Floats, scale: float, width: int, atom: float) -> Iterator[str]:
    """The display of two or more finite numbers."""
    span, power = _row_span(numbers, scale, atom)
    scaled = np.sort(numbers) * 10.0**-power
    leaves = np.trunc(scaled + np.copysign(0.5, scaled)).astype(np.int64)
    rows = _rows_of(leaves, scaled < 0, span)
    require_memory(float(rows[-1] - rows[0]), "a stem-and-leaf display")
    shown = np.arange(rows[0], rows[-1] + 1)
    stems = pad_all([_stem(row, span) for row in shown.tolist()])
    yield from ("", f"  The decimal point is {_place(power + 1)} the |", "")
    pieces = np.split(np.abs(leaves) % 10, np.searchsorted(rows, shown[1:]))
    for stem, digits in zip(stems, pieces, strict=True):
        yield f"  {stem} | {_leaves(digits, width)}"
    yield ""


def _row_span(numbers: Floats, scale: float, atom: float) -> tuple[int, int]:
    """A row's span, and the power of ten that a leaf counts. More numbers get more rows."""
    extent = float(np.ptp(numbers))
    size = atom + (extent or abs(numbers[0])) / scale
    power = math.floor(math.log10(size or 1))
    if not extent:
        return 10, power - 1
    leading = size / 10.0**power
    rung = (leading >= 2.5) + (leading >= 5) - (len(numbers) > 25) - (len(numbers) > 100)
    lower, place = divmod(rung, len(_SPANS))
    return _SPANS[place], power - 1 + lower


def _rows_of(leaves: Ints, is_negative: Mask, span: int) -> Ints:
    """Rows count outwards from zero both ways, so the first negative one has the stem -0."""
    outwards = np.abs(leaves) // span
    return np.where(is_negative, -1 - outwards, outwards)


def _stem(row: int, span: int) -> str:
    return str(row * span // 10) if row >= 0 else f"-{(-1 - row) * span // 10}"


def _leaves(digits: Ints, width: int) -> str:
    room = max(width - _MARGIN, 1)
    excess = f"+{len(digits) - width}" if len(digits) > width else ""
    return "".join(map(str, digits[:room].tolist())) + excess


def _place(shift: int) -> str:
    side = "right" if shift > 0 else "left"
    return f"{abs(shift)} digit(s) to the {side} of" if shift else "at"
