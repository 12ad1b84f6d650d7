"""Data frames that know their units and times."""

from collections.abc import Callable

import numpy as np

from formula_repl.errors import RxError, suggestion, warn
from formula_repl.library.arguments.panels import PanelWord, lag_arguments
from formula_repl.library.plm.series import as_series, plain_column, series_index
from formula_repl.models.families.panel.lags import Timeline
from formula_repl.models.families.panel.packages.plm import PlmFit, Shape
from formula_repl.numerics.absorption.effects import Effect
from formula_repl.printing.models.plm import shape_text
from formula_repl.runtime.builtins.converters import NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Call, Node
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import (
    NULL,
    Value,
    Vector,
    doubles,
    integers,
    strings,
)
from formula_repl.values.extract import member
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, annotated_rows_at, is_frame
from formula_repl.values.grouping import value_groups
from formula_repl.values.record import Part, Record


def in_panel_order(data: Frame, index: Vector | None) -> tuple[Frame, list[str]]:
    """The rows sorted by unit and time, both now factors, and the names of those two."""
    own = data.to_value().attr("index")
    if index is not None and index.is_numeric:
        count = int(as_floats(index)[0]) if len(index) == 1 and not index.missing().any() else 0
        if count < 1 or data.nrow % count:
            raise RxError(f"{data.nrow} rows cannot be a balanced panel of that many units")
        data, index = (
            data.with_column("id", integers(np.arange(data.nrow) * count // data.nrow + 1)),
            strings(["id"]),
        )
    names = text_items(index) if index is not None else (own and own.names) or data.names[:2]
    if not 1 <= len(names) <= 2:
        raise RxError("'index' must name the unit, and perhaps the time")
    for name in names:
        if name not in data.names and own is not None and name in (own.names or ()):
            data = data.with_column(name, _surviving_index(data).column(name))
        if name not in data.names:
            raise RxError(
                f"the index '{name}' is not a column of the data", hint=suggestion(name, data.names)
            )
    if len(names) == 1:
        units = value_groups(data.column(names[0]))
        order, counts = units.order(), units.counts()
        times = np.empty(data.nrow, dtype=np.int64)
        times[order] = np.arange(data.nrow) - np.repeat(np.cumsum(counts) - counts, counts) + 1
        data, names = data.with_column("time", integers(times)), [names[0], "time"]
    unit, time = (
        Factor.from_value(plain_column(data.column(name))).drop_unused() for name in names
    )
    data = data.with_column(names[0], unit.to_value()).with_column(names[1], time.to_value())
    if Timeline.of(*map(data.column, names)).has_repeats:
        warn("duplicate couples (id-time) in resulting pdata.frame")
    order = np.lexsort((time.codes, unit.codes))
    return (data if (np.diff(order) == 1).all() else data.take_rows(order)), names


def lag_words(units: Vector, times: Vector) -> dict[str, PanelWord]:
    """In a formula, these follow the panel whichever package's `lag` is attached."""

    def word(sign: int, is_change: bool) -> PanelWord:
        def apply(node: Call, evaluate: Callable[[Node], Value]) -> Vector:
            x, steps = lag_arguments(node, evaluate)
            return Timeline.of(units, times).shifted(plain_column(x), sign * steps, is_change)

        return apply

    return {"lag": word(1, False), "lead": word(-1, False), "diff": word(1, True)}


@builtin("pdata.frame")
def pdata_frame(
    x: Frame,
    index: Vector | None = None,
    drop_index: bool = False,
    row_names: bool = True,
    stringsAsFactors: NoEffect[bool] = False,
) -> Vector:
    """A data frame sorted by unit and time: its first two columns, or those that `index` names.

    > pdim(pdata.frame(Orange, c("Tree", "age")))
    Balanced Panel: n = 5, T = 7, N = 35
    """
    data, names = in_panel_order(x, index)
    own = Frame.of({name: data.column(name) for name in names})
    labels = strings(map("-".join, zip(*(text_items(c) for _, c in own.items()), strict=True)))
    columns = {n: plain_column(c) for n, c in data.items() if not (drop_index and n in names)}
    result = Frame.of(columns, labels if row_names else None).to_value()
    keys = (
        own.to_value()
        .with_class("pindex", "data.frame")
        .with_attr("rows", result.attrs["row.names"])
    )
    return result.with_attr("index", keys).with_class("pdata.frame", "data.frame")


@builtin("$.pdata.frame", "[[.pdata.frame")
def panel_series(x: Frame, name: Vector) -> Value:
    """A column, as a series that knows its panel."""
    is_number = name.is_numeric and len(name) == 1 and 1 <= name.data[0] <= len(x.names)
    column = member(
        x.to_value(), x.names[int(name.data[0]) - 1] if is_number else "".join(text_items(name))
    )
    if not isinstance(column, Vector) or column.dim or column.kind == "list":
        return column
    return as_series(plain_column(column).with_names(x.row_labels), _surviving_index(x).to_value())


@builtin("as.data.frame.pdata.frame")
def plain_frame(x: Frame) -> Frame:
    """The same rows, as an ordinary data frame."""
    return Frame.of({name: plain_column(column) for name, column in x.items()}, x.row_labels)


@builtin("index", generic=True)
def index_of(x: Value) -> Frame:
    """The unit and time of each row of a panel, of its series, or of a fit to it.

    > p <- pdata.frame(Orange, c("Tree", "age"))
    > names(index(p))
    [1] "Tree" "age"
    """
    if fit := PlmFit.behind(x):
        return Frame.of(
            {each.name: fit.frame.columns[each.name] for each in fit.setting.identifiers}
        )
    return _surviving_index(Frame.from_value(x)) if is_frame(x) else series_index(x)


@builtin("pdim")
def pdim(x: Value, index: Vector | None = None) -> Record:
    """The numbers of units, periods and rows in a panel.

    > pdim(ChickWeight, index = c("Chick", "Time"))
    Unbalanced Panel: n = 50, T = 2-12, N = 578
    """
    if is_frame(x) and (index is not None or "index" not in x.attrs):
        x = pdata_frame(Frame.from_value(x), index)
    columns = index_of(x).columns
    shape = Shape(*(Effect(*value_groups(column)) for column in columns))
    names = [Factor.from_value(column).drop_unused().levels for column in columns]
    parts: dict[str, Part] = {
        "nT": {"n": shape.units.size, "T": shape.periods.size, "N": len(shape.units.codes)},
        "Tint": {
            "Ti": doubles(shape.units.counts, names[0]),
            "nt": doubles(shape.periods.counts, names[1]),
        },
        "balanced": shape.is_balanced,
        "panel.names": {"id.names": names[0], "time.names": names[1]},
    }
    return Record(shape, parts, ["pdim"])


@builtin("print.pdim")
def print_pdim(context: Context, x: Shape) -> Invisible:
    """Say whether a panel is balanced, and how large it is."""
    context.write_lines([shape_text(x)])
    return Invisible(context.value_of("x"))


@builtin("is.pbalanced")
def is_balanced(x: Value, index: Vector | None = None) -> Value:
    """Has every unit a row for every period?

    > is.pbalanced(ChickWeight, index = c("Chick", "Time"))
    [1] FALSE
    """
    return member(pdim(x, index), "balanced")


def _surviving_index(data: Frame) -> Frame:
    """The index of the rows that the frame has now: from its own columns, or else by row name."""
    own = data.to_value().attr("index")
    if own is None or not is_frame(own):
        raise RxError("'x' must be a pdata.frame")
    index = Frame.from_value(own)
    if set(index.names) <= set(data.names):
        return Frame.of({name: plain_column(data.column(name)) for name in index.names})
    place = {name: row for row, name in enumerate(text_items(own.attrs.get("rows", NULL)))}
    rows = np.array([place.get(name, -1) for name in text_items(data.row_labels)], dtype=np.int64)
    if (rows < 0).any():
        raise RxError(
            "the rows of the panel no longer match its index", hint="Call pdata.frame() again."
        )
    return Frame.of({name: annotated_rows_at(column, rows) for name, column in index.items()})
