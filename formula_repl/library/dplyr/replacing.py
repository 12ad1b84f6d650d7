"""Changing values by a lookup, or changing some and keeping the rest."""

from formula_repl.errors import RxError
from formula_repl.library.dplyr.recoding import (
    Unmatched,
    condition_of,
    first_that_holds,
    require_matched,
    sides_of,
)
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_kind, as_text, as_vector
from formula_repl.values.combine import match_positions
from formula_repl.values.core import Mask, Vector
from formula_repl.values.extract import element_at
from formula_repl.values.factor import Factor
from formula_repl.values.frame import is_frame


@builtin("recode_values", snake_case=True)
def recode_values(
    context: Context,
    x: Vector,
    dots: Dots,
    from_: Vector | None = None,
    to: Vector | None = None,
    default: Vector | None = None,
    unmatched: Unmatched = "default",
) -> Vector:
    """A new value for each element, by formulas old ~ new, or by the lookup of `from` and `to`.

    > recode_values(c("m", "f"), "m" ~ 1, "f" ~ 2)
    [1] 1 2
    """
    cases = _lookups(context, x, dots, from_, to)
    require_matched(cases, len(x), unmatched)
    return first_that_holds(cases, default, len(x)).with_names(x.name_vector)


@builtin("replace_values", snake_case=True)
def replace_values(
    context: Context, x: Vector, dots: Dots, from_: Vector | None = None, to: Vector | None = None
) -> Vector:
    """Like `recode_values`, but the other elements, and the type, stay as they are.

    > replace_values(c(3, -99), -99 ~ NA)
    [1]  3 NA
    """
    return _replaced(x, _lookups(context, x, dots, from_, to))


@builtin("replace_when")
def replace_when(context: Context, x: Vector, dots: Dots) -> Vector:
    """Like `case_when`, but the other elements, and the type, stay as they are.

    > x <- c(3, -1); replace_when(x, x < 0 ~ 0)
    [1] 3 0
    """
    if is_frame(x):
        raise RxError("replace_when() works on one column", hint="Try mutate(across(...)).")
    sides = sides_of(context, dots) if len(dots) else []
    return _replaced(x, [(condition_of(test, len(x)).data, value) for test, value in sides])


def _lookups(
    context: Context, x: Vector, dots: Dots, olds: Vector | None, news: Vector | None
) -> list[tuple[Mask, Vector]]:
    if olds is None and news is None:
        sides = sides_of(context, dots)
    elif olds is None or news is None or len(dots) or len(news) not in (1, len(olds)):
        raise RxError("give formulas, or else `from` and a `to` of the same length")
    else:
        sides = [
            (as_vector(element_at(olds, i)), as_vector(element_at(news, i % len(news))))
            for i in range(len(olds))
        ]
    return [(match_positions(x, old) >= 0, new) for old, new in sides]


def _replaced(x: Vector, cases: list[tuple[Mask, Vector]]) -> Vector:
    typed = [(test, _like(new, x)) for test, new in cases]
    return first_that_holds(typed, x, len(x)).with_names(x.name_vector)


def _like(new: Vector, x: Vector) -> Vector:
    """A replacement in the type of the column, which must be able to hold it."""
    if x.inherits("factor"):
        codes = match_positions(as_text(new), as_text(x.attrs["levels"]))
        if ((codes < 0) & ~new.missing()).any():
            raise RxError("a replacement is not one of the factor's levels")
        return Factor.from_value(x)._replace(codes=codes).to_value()
    if x.kind == "integer" and new.kind == "double":
        if (new.data % 1 > 0).any():
            raise RxError(
                "a replacement is not a whole number, as the values are",
                hint="Use as.numeric() first.",
            )
        return as_kind(new, "integer")
    return new
