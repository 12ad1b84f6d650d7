"""The numbers that a pattern's groups spell in many texts.

Texts that differ only in their digits are matched alike, and a column of dates has few such
shapes. So each shape is matched once, and each spelling of a field is read once.
"""

import math
import re
from collections.abc import Callable, Mapping

import numpy as np

from formula_repl.values.core import Floats, Ints, Vector, integers
from formula_repl.values.distinct import Distinct
from formula_repl.values.grouping import distinct_rows
from formula_repl.values.packed import as_one_text, collapsed
from formula_repl.values.texts import character_counts

Reader = Callable[[str], float]
_ZEROS = str.maketrans("123456789", "0" * 9)
# With fewer texts than this, each is matched on its own.
_FEW = 100
_WORD_BYTES = 8
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(_WORD_BYTES + 1)], np.uint64)


def field_numbers(
    texts: Vector,
    match: Callable[[str], re.Match[str] | None],
    readers: Mapping[int, Reader],
    *,
    minds_digits: bool = False,
) -> list[Floats]:
    """What each reader makes of its group, or NaN. `minds_digits` if the pattern names any."""
    if len(texts) < _FEW or minds_digits:
        matches = list(map(match, texts.data.tolist()))
        return [
            np.array([read(m[group]) if m and m[group] else math.nan for m in matches], float)
            for group, read in readers.items()
        ]
    shapes = as_one_text(lambda text: text.translate(_ZEROS), texts)
    firsts, codes = Distinct.of(shapes)
    matches = list(map(match, shapes.data[firsts].tolist()))
    sizes = character_counts(shapes.take(firsts))[codes]
    content = _Content(collapsed(texts, ""), np.cumsum(sizes) - sizes)
    found = []
    for group, read in readers.items():
        starts, ends = np.array([m.span(group) if m else (0, 0) for m in matches]).T
        found.append(content.numbers(np.maximum(starts, 0)[codes], (ends - starts)[codes], read))
    return found


class _Content:
    """Texts end to end, from which eight characters at a time can be read as one integer."""

    def __init__(self, text: str, edges: Ints) -> None:
        self.text, self.edges = text, edges
        padded = text.encode("ascii", "replace") + bytes(_WORD_BYTES)
        self.words = np.ndarray(len(text) + 1, "<u8", padded, strides=(1,))

    def numbers(self, places: Ints, widths: Ints, read: Reader) -> Floats:
        starts = self.edges + places
        keys = [
            self.words[np.minimum(starts + shift, len(self.text))]
            & _FIRST_BYTES[np.clip(widths - shift, 0, _WORD_BYTES)]
            for shift in range(0, widths.max(), _WORD_BYTES)
        ]
        firsts, codes = distinct_rows([integers(key.view(np.int64)) for key in keys], len(starts))
        spans = zip(starts[firsts].tolist(), widths[firsts].tolist(), strict=True)
        numbers = [read(self.text[at : at + width]) if width else math.nan for at, width in spans]
        return np.array(numbers, dtype=float)[codes]
