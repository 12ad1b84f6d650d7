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
        places = {word: place for place, word in enumerate(dict.fromkeys(cells))}
        return cls(list(places), np.fromiter(map(places.get, cells), np.int64, len(cells)))

    def spread(self, values: Vector) -> Vector:
        """The whole column, from a value for each distinct word."""
        return values.take(self.codes).with_attrs(values.attrs)


# In a large file, columns of plain numbers arrive already parsed.
Column: TypeAlias = Words | Vector


@dataclass
class Report:
    """What was assumed about one file, gathered to be said in one line."""

    name: str
    assumptions: list[str] = field(default_factory=list)

    def assume(self, assumption: str) -> None:
        if assumption not in self.assumptions:
            self.assumptions.append(assumption)

    def publish(self) -> None:
        if self.assumptions:
            note(f"Reading '{self.name}': {'; '.join(self.assumptions)}.")
