"""Stand-ins for the rows that a streamed fit did not keep.

They know their length and refuse everything else, so no function can mistake the few
example rows for the data, and none needs a guard of its own.
"""

from dataclasses import dataclass
from typing import NoReturn, cast

from numpy.lib.mixins import NDArrayOperatorsMixin

from formula_repl.errors import RxError
from formula_repl.formula.design import Design
from formula_repl.formula.frame import OFFSET, WEIGHTS, ModelFrame
from formula_repl.formula.recipe import Recipe
from formula_repl.lazy import cached_property
from formula_repl.values.core import Array, Floats, Vector, integers
from formula_repl.values.frame import Frame


def _refuse(*_args: object, **_named: object) -> NoReturn:
    raise RxError(
        "this needs the rows of the data, which a fit to a dataset does not keep",
        hint="summary(), vcovHC(), confint.default(), anova() of two fits and predict() with"
        " newdata do not. For the rest, fit a sample that is in memory.",
    )


class _AbsentArray(NDArrayOperatorsMixin):
    def __init__(self, length: int) -> None:
        self.length = length

    def __len__(self) -> int:
        return self.length

    __array__ = __array_ufunc__ = __array_function__ = _refuse
    __getattr__ = __getitem__ = __iter__ = _refuse


def absent_array(length: int) -> Array:
    return cast(Array, _AbsentArray(length))


class _AbsentVector(Vector):
    def __init__(self, like: Vector, length: int) -> None:
        self.kind, self.attrs, self.length = like.kind, like.without("names").attrs, length
        self.like = like

    def __len__(self) -> int:
        return self.length

    @property
    def data(self) -> Array:  # type: ignore[override]
        _refuse()


@dataclass(frozen=True)
class RowlessFrame(ModelFrame):
    """Its `source` is the example rows, which is all that new rows are carried over by."""

    @classmethod
    def like(cls, examples: ModelFrame, nrow: int, omitted: int) -> "RowlessFrame":
        columns: dict[str, Vector] = {
            name: _AbsentVector(column, nrow) for name, column in examples.columns.items()
        }
        names, chosen = (_AbsentVector(integers(()), count) for count in (nrow, nrow + omitted))
        left_out = absent_array(omitted)
        return cls(
            examples.terms, columns, names, examples.source, chosen, left_out, examples.na_action
        )

    @cached_property
    def weights(self) -> Floats | None:
        return absent_array(self.nrow) if WEIGHTS in self.columns else None

    @cached_property
    def offset(self) -> Floats | None:
        return absent_array(self.nrow) if self.terms.offsets or OFFSET in self.columns else None

    def omitted_rows(self) -> Vector | None:
        return _AbsentVector(integers(()), len(self.omitted)) if len(self.omitted) else None

    def to_frame(self) -> Frame:
        _refuse()


class RowlessDesign(Design):
    def __init__(self, recipe: Recipe, nrow: int) -> None:
        super().__init__(recipe, [None] * len(recipe.terms.variables), nrow)

    block = compact = _refuse
