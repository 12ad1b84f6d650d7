"""Labelled values: making them, printing them, and turning them into factors or plain numbers."""

from collections.abc import Callable, Hashable
from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.printing.layout import pad_all
from formula_repl.printing.values.cells import cell_texts
from formula_repl.printing.values.vectors import vector_lines
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_kind, text_items
from formula_repl.values.core import (
    NULL,
    Value,
    Vector,
    doubles_or_na,
    logicals,
    scalar,
    strings,
    vector_of,
)
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.labelled import (
    LABELLED,
    code_texts,
    is_labelled,
    keys_of,
    labels_by_key,
    tagged_gaps,
    tags_of,
    with_labels,
    with_tags,
    without_labels,
)

Levels = Literal["default", "labels", "values", "both"]


@builtin("labelled", snake_case=True)
def labelled(x: Vector, labels: Vector | None = None, label: str | None = None) -> Vector:
    """Codes with a label for some of their values, and `label` for the whole.

    > levels(as_factor(labelled(c(2, 1), c(no = 1, yes = 2))))
    [1] "no"  "yes"
    """
    if x.kind not in ("double", "integer", "character") or x.inherits("factor"):
        raise RxError("'x' of labelled() must be numbers or text")
    if labels is not None:
        if not labels.names or labels.is_numeric != x.is_numeric:
            raise RxError("'labels' must have names, and be of the same type as 'x'")
        labels = as_kind(labels, x.kind).with_names(labels.names)
    plain = x.with_attrs(x.only("names")).with_attr("label", scalar(label) if label else None)
    return with_labels(plain, labels)


@builtin("is.labelled")
def is_labelled_(x: Value) -> bool:
    """Does x have value labels?

    > is.labelled(labelled(1:2, c(no = 1L)))
    [1] TRUE
    """
    return is_labelled(x)


def _each_column(x: Vector, change: Callable[[Vector], Vector]) -> Vector:
    if not is_frame(x):
        return change(x)
    frame = Frame.from_value(x)
    return frame.with_columns(frame.names, map(change, frame.columns)).to_value()


@builtin("zap_labels", snake_case=True)
def zap_labels(x: Vector) -> Vector:
    """The codes without their value labels; in a data frame, of every column.

    > zap_labels(labelled(1:2, c(no = 1L)))
    [1] 1 2
    """
    return _each_column(x, without_labels)


@builtin("zap_label", snake_case=True)
def zap_label(x: Vector) -> Vector:
    """A column without its description; in a data frame, every column.

    > zap_label(structure(1, label = "Age"))
    [1] 1
    """
    return _each_column(x, lambda column: column.without("label"))


@builtin("zap_formats", snake_case=True)
def zap_formats(x: Vector) -> Vector:
    """A column without the display format that its file gave it; in a data frame, every column.

    > zap_formats(structure(1, format.stata = "%9.0g"))
    [1] 1
    """
    return _each_column(x, lambda one: one.without("format.stata", "format.spss", "format.sas"))


@builtin("tagged_na", snake_case=True)
def tagged_na(dots: Dots) -> Vector:
    """Missing values, each with a letter for its reason, like Stata's .a to .z.

    > na_tag(c(1, tagged_na("r")))
    [1] NA  "r"
    """
    tags = [tag for value in dots.values for tag in text_items(value)]
    if not all(len(tag) == 1 and tag.isascii() for tag in tags):
        raise RxError("each tag must be one letter")
    return doubles_or_na(tagged_gaps(tags))


@builtin("na_tag", snake_case=True)
def na_tag(x: Vector) -> Vector:
    """The letter of each tagged missing value.

    > na_tag(tagged_na("a", "b"))
    [1] "a" "b"
    """
    return strings(map(tags_of(x).get, range(len(x))))


@builtin("is_tagged_na", snake_case=True)
def is_tagged_na(x: Vector, tag: str | None = None) -> Vector:
    """Is each element missing with this tag, or with any?

    > is_tagged_na(c(NA, tagged_na("a")))
    [1] FALSE  TRUE
    """
    return logicals(found is not None and tag in (None, found) for found in na_tag(x).items())


@builtin("as_factor", snake_case=True)
def as_factor(x: Vector, levels: Levels = "default", ordered: bool = False) -> Vector:
    """A factor of x's value labels; in a data frame, of each column that has them.

    A value with no label stands for itself, or is NA if `levels` is "labels". Text with no labels
    takes its levels in the order that they appear.

    > as_factor(labelled(c(2, 1), c(no = 1, yes = 2)))
    [1] yes no
    Levels: no yes
    """
    if is_frame(x):
        return _each_column(x, lambda c: as_factor(c, levels, ordered) if _has_labels(c) else c)
    if _has_labels(x):
        factor = labelled_factor(x, levels)
        column = Factor(factor.codes, factor.levels, ordered).to_value()
        return column.with_attrs({**column.attrs, **x.only("label")})
    factor = Factor.from_value(x)
    if x.kind == "character":
        factor = factor.with_levels([text for text in dict.fromkeys(x.items()) if text is not None])
    return factor.to_value()


def _has_labels(x: Vector) -> bool:
    return (is_labelled(x) or "labels" in x.attrs) and not x.inherits("factor") and x.kind != "list"


def labelled_factor(x: Vector, levels: Levels = "default") -> Factor:
    """The levels follow the codes' order, with labelled gaps last, as the rows meet them."""
    labels, keys = labels_by_key(x), keys_of(x)
    met = [key for key in dict.fromkeys(keys) if key is not None and key == key]
    if levels == "values":
        chosen = [key for key in met if not isinstance(key, tuple)]
    else:
        chosen = [key for key in {**dict.fromkeys(met), **labels} if _is_level(key, labels, levels)]
    codes = sorted(key for key in chosen if isinstance(key, float | int | str))
    ordered = [*codes, *(key for key in chosen if isinstance(key, tuple))]
    spelt = code_texts(vector_of(x.kind, codes)) + ["NA"] * (len(ordered) - len(codes))
    names = [
        _level(text, labels.get(key), levels) for key, text in zip(ordered, spelt, strict=True)
    ]
    places: dict[Hashable, int] = {key: place for place, key in enumerate(ordered)}
    found = np.fromiter((places.get(key, -1) for key in keys), np.int64, len(keys))
    return Factor(found, names).merge_equal_levels()


def _is_level(key: Hashable, labels: dict[Hashable, str], levels: Levels) -> bool:
    return key in labels or (levels != "labels" and not isinstance(key, tuple))


def _level(code: str, label: str | None, levels: Levels) -> str:
    if label is None or levels == "values":
        return code
    return f"[{code}] {label}" if levels == "both" else label


@builtin("print.haven_labelled")
def print_labelled(context: Context, x: Vector) -> Invisible:
    """Show the codes, and then a table of their labels."""
    title = "".join(f": {text}" for text in text_items(x.attr("label") or strings(())))
    lines, style = [f"<labelled<{x.kind}>[{len(x)}]>{title}"], context.style._replace(quote=False)
    if len(x):
        plain = x.with_attrs(x.only("names"))
        shown = strings(pad_all(with_tags(cell_texts(plain, style), x))) if tags_of(x) else plain
        lines += vector_lines(shown, style)
    if (labels := x.attr("labels")) is not None and len(labels):
        codes = pad_all(["value", *with_tags(cell_texts(labels.bare(), style), labels)])
        names = pad_all(["label", *(labels.names or ())])
        lines += [
            "",
            "Labels:",
            *(f" {code} {name}" for code, name in zip(codes, names, strict=False)),
        ]
    context.write_lines(lines)
    return Invisible(x)


def _codes(x: Value) -> Value:
    return x.with_attrs(x.only("names")) if is_labelled(x) else x


def _generic(context: Context) -> str:
    """The function that this method stands for, even when it is called by its own name."""
    return context.generic.removesuffix(f".{LABELLED}")


@builtin("Ops.haven_labelled")
def labelled_operator(context: Context, e1: Value, e2: Value | None = None) -> Value:
    """Arithmetic and comparisons use the codes, and their results have no labels."""
    operands = [e1] if context.code_of("e2") is None else [e1, e2 or NULL]
    return context.call(_generic(context), *map(_codes, operands))


@builtin("Math.haven_labelled")
def labelled_math(context: Context, x: Value, dots: Dots) -> Value:
    """Mathematical functions use the codes, and their results have no labels."""
    return context.call_with(_generic(context), [(None, _codes(x)), *dots])


@builtin("mean.haven_labelled", "median.haven_labelled", "quantile.haven_labelled")
def labelled_statistic(context: Context, x: Value, dots: Dots) -> Value:
    """A statistic of the codes is no code itself, so it has no labels."""
    return context.call_with(_generic(context), [(None, _codes(x)), *dots])
