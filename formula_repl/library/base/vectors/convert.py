"""Converting between the basic types."""

import math
from collections.abc import Callable
from itertools import takewhile

import numpy as np

from formula_repl.errors import RxError, advise
from formula_repl.library.base.text.quick import as_single_text
from formula_repl.library.base.text.text_vectors import plain_text
from formula_repl.library.base.vectors.type_tests import kind_named
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import QuickRoute
from formula_repl.values.arrays import frame_cells, simple_columns
from formula_repl.values.coerce import (
    as_floats,
    as_kind,
    as_text,
    as_vector,
    parse_number,
    text_items,
)
from formula_repl.values.collation import text_key
from formula_repl.values.core import (
    LARGEST_INTEGER,
    NULL,
    SHAPE_ATTRIBUTES,
    Value,
    Vector,
    list_of,
    logicals,
    na_vector,
)
from formula_repl.values.environment import Environment
from formula_repl.values.extract import element_at
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.held import BARE_KINDS, Held, bare, is_doubles, single_text
from formula_repl.values.language import Language
from formula_repl.values.likeness import mode_of

_NUMBER_TESTS = {"is.nan": np.isnan, "is.finite": np.isfinite, "is.infinite": np.isinf}


def _quick_double(x: Held) -> Held | None:
    if is_doubles(x):
        return bare(x.bare())
    if (text := single_text(x)) is not None:
        return parse_number(text)
    return float(x) if type(x) in BARE_KINDS else None


@builtin("as.numeric", "as.double", generic=True, quick=_quick_double)
def as_numeric(x: Vector) -> Vector:
    """Convert to numbers. Text that is not a number becomes NA, and a factor gives its codes.

    > as.numeric(c("1.5", "1e3"))
    [1]    1.5 1000.0
    """
    _advise_on_codes(x, "as.numeric")
    return as_kind(x.bare(), "double")


def _quick_integer(x: Held) -> Held | None:
    return int(x) if type(x) in BARE_KINDS and abs(x) <= LARGEST_INTEGER else None


@builtin("as.integer", generic=True, quick=_quick_integer)
def as_integer(x: Vector) -> Vector:
    """Convert to whole numbers, dropping any fraction.

    > as.integer(c(2.9, -2.9))
    [1]  2 -2
    """
    _advise_on_codes(x, "as.integer")
    return as_kind(x.bare(), "integer")


@builtin("as.logical", generic=True)
def as_logical(x: Vector) -> Vector:
    """Convert to TRUE and FALSE.

    > as.logical(c(0, 2))
    [1] FALSE  TRUE
    """
    return as_kind(as_text(x) if x.inherits("factor") else x.bare(), "logical")


@builtin("as.character", "as.character.default", generic=True, quick=as_single_text)
def as_character(context: Context, x: Value) -> Vector:
    """Convert to text. A factor gives its labels.

    > as.character(c(1.5, 100000))
    [1] "1.5"   "1e+05"
    """
    return plain_text(context, x)


@builtin("as.list", "as.list.default", generic=True)
def as_list(x: Value) -> Vector:
    """Convert to a list: of a vector's elements, a data frame's columns or a call's parts.

    > as.list(c(a = 1))
    $a
    [1] 1
    """
    if isinstance(x, Environment):
        names = sorted((name for name in x.names() if not name.startswith(".")), key=text_key)
        return list_of((x.get(name) or NULL for name in names), names)
    if isinstance(x, Language):
        return x.parts()
    if not isinstance(x, Vector):
        return list_of([] if x is NULL else [x])
    if x.kind == "list":
        return x.with_attrs(x.only("names")) if is_frame(x) or x.inherits("expression") else x
    return list_of((element_at(x, place) for place in range(len(x))), x.name_vector)


@builtin("as.vector", generic=True)
def as_plain_vector(x: Value, mode: str = "any") -> Value:
    """Drop names, dimensions and class. A factor gives its labels.

    > as.vector(diag(2))
    [1] 1 0 0 1
    """
    if mode == "list" or (mode == "any" and is_frame(x)):
        return as_list(x)
    if mode == "any" and (x.type_name == "list" or not isinstance(x, Vector)):
        return x
    if mode == "character" or (mode == "any" and x.inherits("factor")):
        return as_text(x)
    plain = as_vector(x).bare()
    return plain if mode in ("any", mode_of(plain)) else as_kind(plain, kind_named(mode))


def _quick_is_na(x: Held) -> Held | None:
    if type(x) is Vector and x.attrs.keys() <= SHAPE_ATTRIBUTES:
        return bare(Vector("logical", x.missing(), None, x.attrs))
    return x != x if type(x) in BARE_KINDS else None if single_text(x) is None else False


@builtin("is.na", generic=True, quick=_quick_is_na)
def is_na(x: Value) -> Vector:
    """Which elements are missing? NaN counts.

    > is.na(c(1, NA, NaN))
    [1] FALSE  TRUE  TRUE
    """
    if not isinstance(x, Vector):
        return logicals([False] * len(x))
    if not is_frame(x):
        return logicals(x.missing()).with_attrs(x.only("names", "dim", "dimnames"))
    frame = simple_columns(Frame.from_value(x))
    return frame_cells(frame.with_columns(frame.names, map(is_na, frame.columns)))


@builtin("is.na<-")
def set_na(context: Context, x: Vector, value: Vector) -> Value:
    """Make the selected elements missing.

    > x <- 1:3; is.na(x) <- 2; x
    [1]  1 NA  3
    """
    if x.inherits("factor"):
        # Assigning NA would choose a level that is NA, if there is one.
        return set_na(context, x.without("class"), value).with_attrs(x.attrs)
    return context.call("[<-", x, value, value=na_vector("logical"))


@builtin("anyNA", generic=True)
def any_na(x: Value) -> bool:
    """Is any element missing?

    > anyNA(airquality)
    [1] TRUE
    """
    return bool(is_na(x).data.any())


def _quick_test(test: Callable[[float], bool]) -> QuickRoute:
    return lambda x: test(x) if type(x) in BARE_KINDS else None


_QUICK_TESTS = {
    name: _quick_test(getattr(math, test.__name__)) for name, test in _NUMBER_TESTS.items()
}


@builtin("is.nan", "is.finite", "is.infinite", quick=_QUICK_TESTS)
def is_special(context: Context, x: Vector) -> Vector:
    """Which elements are NaN; are ordinary numbers; or are Inf or -Inf?

    > is.finite(c(1, NA, Inf))
    [1]  TRUE FALSE FALSE
    """
    if x.kind == "list":
        hint = f"For a data frame, use sapply(x, {context.name})."
        raise RxError("default method not implemented for type 'list'", hint=hint)
    flags = np.zeros(len(x), dtype=bool)
    if x.kind != "character":
        flags = _NUMBER_TESTS[context.name](as_floats(x))
        flags = flags if x.na is None else flags & ~x.na
    return logicals(flags).with_attrs(x.only("names", "dim", "dimnames"))


@builtin("is.null", quick=lambda x: x is NULL)
def is_null(x: Value) -> bool:
    """Is this NULL?

    > is.null(cars$height)
    [1] TRUE
    """
    return x is NULL


def _advise_on_codes(x: Vector, function: str) -> None:
    """Labels that are numbers are usually what was wanted, unless they equal the codes."""
    if not x.inherits("factor"):
        return
    levels = text_items(x.attrs.get("levels", NULL))
    numbers = list(takewhile(lambda number: number is not None, map(parse_number, levels)))
    if len(numbers) == len(levels) and numbers != list(range(1, len(numbers) + 1)):
        advise(
            f"{function}() of a factor gives its codes 1, 2, ..., not the numbers in its labels;"
            f" for those, use {function}(as.character(x))"
        )
