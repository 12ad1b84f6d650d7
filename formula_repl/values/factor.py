"""A typed view of a factor."""

from typing import NamedTuple

import numpy as np

from formula_repl.errors import MustBeError
from formula_repl.values.coerce import as_text, as_vector, text_items
from formula_repl.values.collation import sorted_codes
from formula_repl.values.combine import make_unique
from formula_repl.values.core import Ints, Value, Vector, masked, strings


class _MissingLevel(str):
    """NA as a level of its own. It reads "NA", but differs from that text."""

    def __eq__(self, other: object) -> bool:
        return self is other

    def __ne__(self, other: object) -> bool:
        return self is not other

    __hash__ = object.__hash__


NA_LEVEL: str = _MissingLevel("NA")


class Factor(NamedTuple):
    """Codes count from 0, with -1 for NA."""

    codes: Ints
    levels: list[str]
    ordered: bool = False

    @classmethod
    def from_value(cls, value: Value) -> "Factor":
        """A factor as it is, or any other vector with its sorted values as levels."""
        vector = as_vector(value)
        if vector.inherits("factor"):
            levels = text_items(vector.attr("levels") or strings(()), NA_LEVEL)
            return cls(vector.data - 1, levels, vector.inherits("ordered"))
        if vector.kind == "list":
            raise MustBeError("a vector or a factor")
        distinct, codes = sorted_codes(vector)
        labels = as_text(distinct.with_attrs(vector.only("class", "tzone"))).data.tolist()
        if vector.inherits("POSIXt"):
            # The hour that repeats when the clocks go back is two hours.
            return cls(codes, make_unique(labels))
        # Two doubles can print alike, and then they are one level.
        return cls(codes, labels).merge_equal_levels()

    def to_value(self) -> Vector:
        classes = ["ordered", "factor"] if self.ordered else ["factor"]
        attrs = {"levels": self.labels, "class": strings(classes)}
        return masked("integer", self.codes + 1, self.codes < 0, attrs)

    @property
    def labels(self) -> Vector:
        return strings([None if level is NA_LEVEL else level for level in self.levels])

    def with_na_level(self) -> "Factor":
        """The missing values gathered in a level of their own."""
        levels = self.levels if NA_LEVEL in self.levels else [*self.levels, NA_LEVEL]
        codes = np.where(self.codes < 0, levels.index(NA_LEVEL), self.codes)
        return Factor(codes, levels, self.ordered)

    def counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]

    def with_levels(self, levels: list[str]) -> "Factor":
        """The same labels coded against other levels. A label that they lack becomes NA."""
        if levels == self.levels:
            return self
        place = {level: code for code, level in enumerate(levels)}
        recode = np.array([*(place.get(level, -1) for level in self.levels), -1])
        return Factor(recode[self.codes], levels, self.ordered)

    def merge_equal_levels(self) -> "Factor":
        return self.with_levels(list(dict.fromkeys(self.levels)))

    def drop_unused(self) -> "Factor":
        if (counts := self.counts()).all():
            return self
        used = zip(self.levels, counts.tolist(), strict=True)
        return self.with_levels([level for level, count in used if count])


def is_categorical(column: Vector) -> bool:
    return column.kind in ("logical", "character") or column.inherits("factor")


def text_as_factor(column: Vector) -> Vector:
    """Any other column is left as it is."""
    return Factor.from_value(column).to_value() if column.kind == "character" else column
