"""`summary`, and its methods for vectors, factors, dates, lists and data frames."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.text.printing import print_table, style_with
from formula_repl.numerics.rounding import significant
from formula_repl.numerics.sums import mean, quantiles
from formula_repl.printing.layout import pad_all
from formula_repl.printing.style import Style
from formula_repl.printing.values.summaries import (
    MISSING,
    labelled_column,
    nested_column,
    summary_table,
    summary_texts,
)
from formula_repl.printing.values.vectors import vector_lines
from formula_repl.runtime.builtins.converters import Dots, NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, class_of, describe
from formula_repl.values.core import Value, Vector, doubles, integers, scalar, strings
from formula_repl.values.extract import element_attributes
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.likeness import mode_of
from formula_repl.values.matrix import shaped
from formula_repl.values.times import is_moment, units_of

_SIX_NUMBERS = ("Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max.")
_CLASSES = ("summaryDefault", "table")
_MOST_LEVELS = 100
# The figures kept for a column before it is formatted.
_WORKING_DIGITS = 12


@builtin("summary", "summary.default", generic=True)
def summary(
    object: Value, dots: NoEffect[Dots], digits: int | None = None, quantile_type: int = 7
) -> Value:
    """Summarise a vector, factor, list, data frame or fit.

    > summary(cars$speed)
       Min. 1st Qu.  Median    Mean 3rd Qu.    Max.
        4.0    12.0    15.0    15.4    19.0    25.0
    """
    if quantile_type != 7:
        raise RxError("summary() has only quantile.type = 7", hint="Use quantile(x, type = ).")
    return _summarise(object, digits, _MOST_LEVELS)


@builtin("summary.factor")
def summary_factor(object: Factor, maxsum: int = _MOST_LEVELS, *, dots: NoEffect[Dots]) -> Vector:
    """Count each level. Beyond `maxsum` levels, the rarest are pooled."""
    return _level_counts(object, maxsum)


def _summarise(object: Value, digits: int | None, maxsum: int) -> Vector:
    x = object if isinstance(object, Vector) else strings(())
    if x.inherits("factor"):
        return _level_counts(Factor.from_value(x), maxsum)
    if x.kind == "list" and len(x):
        return _parts_summary(x)
    if x.kind in ("double", "integer"):
        return _six_numbers(x, digits)
    if x.kind == "logical":
        counts = {"FALSE": (~x.data & ~x.missing()), "TRUE": x.data, MISSING: x.missing()}
        entries = {name: str(flags.sum()) for name, flags in counts.items() if flags.any()}
        return strings(["logical", *entries.values()], ["Mode", *entries]).with_class(*_CLASSES)
    facts = [str(len(object)), class_of(object)[0], mode_of(object)]
    return strings(facts, ["Length", "Class", "Mode"]).with_class(*_CLASSES)


def _six_numbers(x: Vector, digits: int | None) -> Vector:
    numbers, absent = as_floats(x)[~x.missing()], int(x.missing().sum())
    if len(numbers):
        six = np.insert(quantiles(numbers, [0, 0.25, 0.5, 0.75, 1]), 3, mean(numbers))
        items = (six if digits is None or is_moment(x) else significant(six, digits)).tolist()
    else:
        items = [None, None, None, np.nan, None, None]
    if is_moment(x) or x.inherits("difftime"):
        result = doubles(items).with_attrs(element_attributes(x)).with_names(_SIX_NUMBERS)
        result = result.with_class("summaryDefault", *x.classes)
        return result.with_attr("NAs", scalar(absent) if absent else None)
    names = [*_SIX_NUMBERS, *[MISSING] * bool(absent)]
    return doubles([*items, absent][: len(names)], names).with_class(*_CLASSES)


def _level_counts(factor: Factor, most: int) -> Vector:
    absent = int((factor.codes < 0).sum())
    most = max(most - bool(absent), 1)
    entries = list(zip(factor.levels, factor.counts().tolist(), strict=True))
    if len(entries) > most:
        entries.sort(key=lambda entry: -entry[1])
        entries[most - 1 :] = [("(Other)", sum(count for _, count in entries[most - 1 :]))]
    entries += [(MISSING, absent)] * bool(absent)
    return integers([count for _, count in entries], [name for name, _ in entries])


def _parts_summary(x: Vector) -> Vector:
    lengths = pad_all([str(len(part)) for part in x.data])
    classes = [(part.classes or ["-none-"])[0] for part in x.data]
    cells = strings([*lengths, *classes, *map(mode_of, x.data)])
    headers = ["Length", "Class", "Mode"]
    return shaped(cells, (len(x), 3), x.attr("names"), headers).with_class(*_CLASSES)


@builtin("summary.data.frame")
def summary_frame(
    context: Context,
    object: Frame,
    maxsum: int = 7,
    digits: int | None = None,
    *,
    na_rm: NoEffect[bool] = True,
) -> Vector:
    """A table that summarises each column. As in R, NA is counted apart whatever `na.rm` says."""
    return _frame_summary(object, style_with(context, digits, for_statistics=True), maxsum)


def _frame_summary(frame: Frame, style: Style, maxsum: int) -> Vector:
    columns = []
    for name, column in frame.items():
        if is_frame(column) or len(column.dim or ()) == 2:
            # R leaves the working digits on show here.
            entries = _frame_summary(_as_frame(column), style.with_digits(_WORKING_DIGITS), maxsum)
        else:
            entries = _summarise(column, _WORKING_DIGITS, maxsum)
        if entries.dim is None:
            columns.append(labelled_column(name, summary_texts(entries, style)))
        else:
            columns.append(nested_column(name, entries))
    return summary_table(columns)


def _as_frame(x: Vector) -> Frame:
    if is_frame(x):
        return Frame.from_value(x)
    if len(dim := x.dim or ()) != 2:
        raise RxError(f"expected a matrix, not {describe(x)}")
    headers = x.dimnames[1]
    names = [f"V{j + 1}" for j in range(dim[1])] if headers is None else headers.data
    return Frame(names, (x.take(slice(j * dim[0], (j + 1) * dim[0])) for j in range(dim[1])))


@builtin("summary.matrix")
def summary_matrix(context: Context, object: Vector, *, digits: int | None = None) -> Vector:
    """A table that summarises each column."""
    return summary_frame(context, _as_frame(object), digits=digits)


@builtin("format.summaryDefault")
def format_summary(
    context: Context, x: Vector, digits: int | None = None, zdigits: int = 4
) -> Vector:
    """The entries of a summary as text."""
    return summary_texts(x, style_with(context, digits, for_statistics=True), zdigits)


@builtin("print.summaryDefault")
def print_summary(
    context: Context, x: Vector, digits: int | None = None, zdigits: int = 4, *, dots: Dots
) -> Invisible:
    """Show the entries of a summary under their names."""
    if x.dim is not None:
        return print_table(context, x, dots=dots)
    shown = x
    if x.inherits("difftime"):
        context.write(f"Time differences in {units_of(x)}\n")
        shown = x.with_class()
    texts = format_summary(context, shown, digits, zdigits)
    if x.kind == "double" and not is_moment(x) and MISSING not in (texts.names or ()):
        texts = strings(np.where(x.missing(), "", texts.data), texts.name_vector)
    context.write_lines(vector_lines(texts, context.style._replace(quote=is_moment(x))))
    return Invisible(x)
