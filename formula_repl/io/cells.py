"""A table whose columns have no types yet."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from formula_repl.errors import note
from formula_repl.values.core import Ints, Vector


class Words(NamedTuple):
    """A column of text as its distinct words, so that each is examined only once."""

    distinct: list[str]
    codes: Ints

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Words":
        places = dict.fromkeys(cells, 0)
        if len(places) == len(cells):
            return cls(list(cells), np.arange(len(cells)))
        places = dict(zip(places, range(len(places)), strict=True))
        return cls(list(places), np.fromiter(map(places.get, cells), np.int64, len(cells)))

    @property
    def height(self) -> int:
        return len(self.codes)

    def head(self, count: int) -> "Words":
        """Words are numbered as the rows meet them, so those of later rows come last."""
        codes = self.codes[:count]
        return Words(self.distinct[: codes.max(initial=-1) + 1], codes)

    def respelt(self, spellings: list[str]) -> "Words":
        """With a new spelling for each distinct word."""
        if spellings == self.distinct:
            return self
        words = Words.of(spellings)
        return Words(words.distinct, words.codes[self.codes])

    def spread(self, values: Vector) -> Vector:
        """The whole column, from a value for each distinct word."""
        return values.take(self.codes).with_attrs(values.attrs)


class Parsed(NamedTuple):
    """A column that arrives as numbers, as in a large file, with how they were written."""

    numbers: Vector
    # The decimal mark, if any number has one.
    mark: str | None = None
    # The words for NA that the caller did not name.
    gaps: Sequence[str] = ()

    @property
    def height(self) -> int:
        return len(self.numbers)

    def head(self, count: int) -> "Parsed":
        return self._replace(numbers=self.numbers.take(slice(count)))


Column: TypeAlias = Words | Parsed


@dataclass
class Report:
    """What was assumed about one file, gathered to be said in one line."""

    name: str
    assumptions: list[str] = field(default_factory=list)
    # How much the session has read from files before this one.
    earlier_bytes: int = 0

    def assume(self, assumption: str) -> None:
        if assumption not in self.assumptions:
            self.assumptions.append(assumption)

    def publish(self) -> None:
        if self.assumptions:
            note(f"Reading '{self.name}': {'; '.join(self.assumptions)}.")
