"""The settings that printing obeys."""

from collections.abc import Sequence
from typing import NamedTuple

from formula_repl.digits import format_number, format_numbers


class Style(NamedTuple):
    digits: int = 7
    width: int = 80
    scipen: int = 0
    max_print: int = 99999
    signif_stars: bool = True
    fancy_quotes: bool = True
    quote: bool = True
    # Is text in a matrix set to the right?
    right: bool = False
    na_print: str | None = None
    gap: int = 1

    def with_digits(self, digits: int | None) -> "Style":
        return self if digits is None else self._replace(digits=digits)

    def for_statistics(self, digits: int | None = None) -> "Style":
        """Model output has three digits fewer than the rest, unless told."""
        return self.with_digits(max(3, self.digits - 3) if digits is None else digits)

    def entries_shown(self, count: int) -> int:
        """A single entry too many is shown, since saying so would take as much room."""
        return count if count <= self.max_print + 1 else self.max_print

    def number(self, number: float | None) -> str:
        return format_number(number, self.digits, self.scipen)

    def numbers(self, numbers: Sequence[float | None], nsmall: int = 0) -> list[str]:
        return format_numbers(numbers, self.digits, self.scipen, nsmall)
