"""What a reader's arguments say of how values are written."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from formula_repl.io.cells import Words
from formula_repl.values.core import Vector, strings

Numerals = Literal["allow.loss", "warn.loss", "no.loss"]


@dataclass(frozen=True)
class Notation:
    """How values are written in one file."""

    mark: str = "."
    mark_is_given: bool = False
    na_strings: Sequence[str] = ("NA",)
    na_is_given: bool = False
    # Does 1,234 mean over a thousand when nothing else settles it? It does for readr.
    expects_thousands: bool = False
    # Are T and F logicals, and 0x1A a number? They are not for fread.
    has_short_forms: bool = True
    # The arguments that settle a doubt, as the calling function spells them.
    mark_argument: str = 'dec = "{}"'
    na_argument: str = "na.strings"
    # What becomes of a number with more digits than a double holds; None keeps ids as text.
    numerals: Numerals | None = None

    def present(self, column: Words) -> list[str | None]:
        """Each distinct word, or None where it is blank or stands for NA."""
        words = self.without_na(column.distinct)
        if all(map(str.strip, column.distinct)):
            return words
        return [word if word and word.strip() else None for word in words]

    def text(self, column: Words) -> Vector:
        return column.spread(strings(self.without_na(column.distinct)))

    def without_na(self, distinct: list[str]) -> list[str | None]:
        words: list[str | None] = [*distinct]
        for word in filter(distinct.__contains__, self.na_strings):
            words[distinct.index(word)] = None
        return words
