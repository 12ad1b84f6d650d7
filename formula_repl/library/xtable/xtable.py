"""`xtable`, which marks a table for printing, and the functions that read and set its marks."""

from collections.abc import Mapping, Sequence

import numpy as np

from formula_repl.errors import RxError
from formula_repl.models.protocol import Model
from formula_repl.printing.tables.table import Sheet, holds_plain_numbers
from formula_repl.printing.tables.xtable import split_alignment
from formula_repl.runtime.builtins.converters import Doubles, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector, describe
from formula_repl.values.core import NULL, Value, Vector, doubles, strings
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame, is_frame

_TESTS = [0, 4, 4, 2, 4]


@builtin("xtable", generic=True)
def xtable(
    context: Context,
    x: Value,
    caption: Strings | None = None,
    label: str | None = None,
    align: Strings | None = None,
    digits: Doubles | None = None,
    display: Strings | None = None,
    auto: bool = False,
) -> Vector:
    """Mark a data frame, matrix, table, fit or analysis of variance to print as LaTeX or HTML.

    `align`, `digits` and `display` have an element for the row names, and one for each column.

    > digits(xtable(lm(dist ~ speed, cars)))
    [1] 0 4 4 2 4
    """
    frame, is_tests, is_anova = _as_frame(context, x)
    numeric = [holds_plain_numbers(column) for column in frame.columns]
    places, kinds = [0] + [2] * len(numeric), ["s"]
    kinds += [
        "s" if not is_number else "d" if c.kind == "integer" else "f"
        for c, is_number in zip(frame.columns, numeric, strict=True)
    ]
    if is_tests:
        places = [*_TESTS, *places[5:]] if len(numeric) == 4 else [0, 4, 4, 2, 2, 4][: len(places)]
    if is_anova:
        places[1:] = [
            4 if name.startswith(("Pr(", "P(")) else 0 if "df" in name.lower() else 2
            for name in frame.names
        ]
        kinds[1:] = ["f" if is_number else "s" for is_number in numeric]
    if auto:
        places[1:] = [
            _needed_digits(c) if is_number else 0
            for c, is_number in zip(frame.columns, numeric, strict=True)
        ]
    sides = [
        "l" if is_anova or auto else "r",
        *("r" if is_number else "l" for is_number in numeric),
    ]
    marked = frame.to_value().with_class("xtable", "data.frame")
    marked = set_label(set_caption(marked, caption), label)
    marked = set_align(marked, align or sides)
    marked = set_digits(
        marked,
        doubles(places if digits is None else digits)
        if digits is None
        else as_vector(context.value_of("digits")),
    )
    return set_display(marked, display or kinds)


def _needed_digits(column: Vector) -> int:
    numbers = column.data[~column.missing()]
    return next((n for n in range(7) if np.allclose(numbers, np.round(numbers, n), 1e-7, 0)), 7)


def _as_frame(context: Context, x: Value) -> tuple[Frame, bool, bool]:
    """And is it a table of coefficients, or an analysis of variance?"""
    if x.inherits("ftable"):
        raise RxError("xtable() cannot label an ftable", hint="Use xtable(as.data.frame(x)).")
    if x.inherits("aov"):
        x = context.call("summary", x)
    if x.inherits("summary.aov"):
        x = as_vector(x).element(0)
    if x.inherits("prcomp") or x.inherits("summary.prcomp"):
        x = member(x, "rotation" if x.inherits("prcomp") else "importance")
    is_tests = x.inherits("coeftest") or any(name.startswith("summary.") for name in x.classes)
    if fit := Model.behind(x):
        x, is_tests = fit.table.to_value(), True
    elif is_tests and not x.inherits("coeftest"):
        x = member(x, "coefficients")
    if is_frame(x):
        sheet = Sheet.of_frame(Frame.from_value(x))
    elif isinstance(x, Vector) and x.kind != "list" and len(x.dim or ()) == 2:
        sheet = Sheet.of_matrix(x)
    elif isinstance(x, Vector) and len(x.dim or ()) == 1:
        sheet = Sheet([x.bare()], ["V1"], x.names)
    else:
        raise RxError(f"xtable() needs a data frame, a matrix, a table or a fit, not {describe(x)}")
    frame = Frame(sheet.headers or [str(at + 1) for at in range(len(sheet.columns))], sheet.columns)
    if sheet.has_telling_labels and (labels := strings(sheet.labels or ())):
        if len(set(sheet.labels or ())) < len(labels):
            labels = as_vector(context.call("make.names", labels, unique=True))
        frame = Frame.from_value(frame.to_value().with_attr("row.names", labels))
    return frame, is_tests, x.inherits("anova")


def _marked(x: Vector, name: str, value: Value, count: int | None = None) -> Vector:
    if not x.inherits("xtable"):
        raise RxError("'x' must be the result of xtable()")
    if count is not None and count != len(x) + 1:
        raise RxError(f"'{name}' must have {len(x) + 1} elements, counting one for the row names")
    return x.with_attr(name, value)


@builtin("caption<-")
def set_caption(x: Vector, value: Strings | None) -> Vector:
    """Set the caption of an `xtable`.

    > x <- xtable(cars); caption(x) <- "Cars"; caption(x)
    [1] "Cars"
    """
    return _marked(x, "caption", strings(value) if value else NULL)


@builtin("label<-")
def set_label(x: Vector, value: str | None) -> Vector:
    """Set the LaTeX label of an `xtable`.

    > x <- xtable(cars); label(x) <- "tab:cars"; label(x)
    [1] "tab:cars"
    """
    return _marked(x, "label", NULL if value is None else strings([value]))


@builtin("align<-")
def set_align(x: Vector, value: Strings) -> Vector:
    """Set how the columns of an `xtable` are aligned.

    > x <- xtable(cars); align(x) <- "lcc"; align(x)
    [1] "l" "c" "c"
    """
    parts: Sequence[str] = split_alignment(value[0]) if len(value) == 1 else value
    return _marked(x, "align", strings(parts), sum(part != "|" for part in parts))


@builtin("digits<-")
def set_digits(x: Vector, value: Vector) -> Vector:
    """Set the decimals of each column or cell of an `xtable`; below 0 means E notation.

    > x <- xtable(cars); digits(x) <- 1; digits(x)
    [1] 1 1 1
    """
    if not value.is_numeric or value.missing().any() or (np.abs(value.data) > 30).any():
        raise RxError("'digits' must be whole numbers from -30 to 30")
    value = doubles([float(value.data[0])] * (len(x) + 1)) if len(value) == 1 else value
    return _marked(x, "digits", value, value.dim[-1] if value.dim else len(value))


@builtin("display<-")
def set_display(x: Vector, value: Strings) -> Vector:
    """Set the format of each column of an `xtable`, as for `formatC`.

    > x <- xtable(cars); display(x) <- c("s", "d", "e"); display(x)
    [1] "s" "d" "e"
    """
    return _marked(x, "display", strings(value), len(value))


@builtin("caption", "label", "align", "digits", "display")
def mark_of(context: Context, x: Vector) -> Value:
    """Read that attribute of an `xtable`.

    > align(xtable(cars))
    [1] "r" "r" "r"
    """
    marks: Mapping[str, Value] = x.attrs
    return marks.get(context.name, NULL)
