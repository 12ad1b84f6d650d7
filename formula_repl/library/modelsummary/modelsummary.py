"""`modelsummary`: fits side by side, for the console, a page, LaTeX or Word."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, TypeVar

from formula_repl.errors import RxError, listing
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.arguments.settings import Digits, Elements, Flags
from formula_repl.library.arguments.tables import (
    as_text,
    columns_of,
    flattened,
    matcher,
    save_grid,
    show,
    with_own_limits,
)
from formula_repl.library.base.text.paste import texts_of
from formula_repl.library.modelsummary.covariances import under_covariance
from formula_repl.library.modelsummary.number_formats import NumberFormat, formatter
from formula_repl.library.modelsummary.rows import (
    added_rows,
    chosen_measures,
    with_chosen_terms,
    with_rows_placed,
)
from formula_repl.models.tables.table import ModelTable, Star
from formula_repl.printing.tables import formats
from formula_repl.printing.tables.grid import Cell, Grid
from formula_repl.printing.tables.layouts.modelsummary import (
    USUAL_STARS,
    SummaryLook,
    SummaryRow,
    prepared,
    summary_grid,
    summary_rows,
)
from formula_repl.printing.tables.markup import HTML, MARKDOWN, PLAIN, written
from formula_repl.printing.tables.table import SIDES
from formula_repl.runtime.builtins.converters import Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import NULL, Value, Vector, strings
from formula_repl.values.environment import Function
from formula_repl.values.frame import Frame
from formula_repl.values.language import Formula
from formula_repl.values.record import Record

Item = TypeVar("Item")
# The packages that R could hand the table to all give the one look.
_BOXED = "default tinytable gt flextable huxtable DT jupyter".split()
_WRITERS: dict[str, Callable[[Grid], list[str]]] = {
    **dict.fromkeys(_BOXED, lambda grid: ["", *formats.boxed_text(grid)]),
    "markdown": lambda grid: ["", *formats.boxed_text(grid, MARKDOWN)],
    "html": formats.html,
    "latex": formats.latex,
    "latex_tabular": formats.latex_tabular,
}

# Their summaries have no p-values, and modelsummary takes the residual degrees of freedom.
_TESTED_BY_T = "lmerMod", "polr", "rlm"


@dataclass(frozen=True)
class ShownTable:
    description: ClassVar[str] = "a table from modelsummary()"

    grid: Grid
    format: str


@builtin("modelsummary", "msummary", snake_case=True)
def modelsummary(
    context: Context,
    models: Value,
    output: str = "default",
    fmt: Digits | str | NumberFormat | Function = 3,
    estimate: Strings = ["estimate"],  # noqa: B006
    statistic: Strings = ["std.error"],  # noqa: B006
    vcov: Elements | None = None,
    conf_level: Level = 0.95,
    exponentiate: Flags | None = None,
    stars: Vector | None = None,
    shape: Formula | None = None,
    coef_map: Vector | None = None,
    coef_omit: Vector | None = None,
    coef_rename: Function | Vector | None = None,
    gof_map: Vector | None = None,
    gof_omit: Strings | None = None,
    *,
    add_rows: Frame | None = None,
    align: str | None = None,
    notes: Vector | None = None,
    title: str = "",
    escape: bool = True,
) -> Value | Frame | None:
    """Set fits side by side. Errors, intervals and stars all follow `vcov`.

    `output` is "markdown", "html", "latex", "data.frame", or a file ending in .docx, .html, .tex,
    .md or .txt. `vcov` is "robust", "HC1" and their kin, a formula of clusters, a function or a
    matrix, or a list with one for each fit.

    > modelsummary(lm(dist ~ speed, cars), output = "data.frame", stars = TRUE)[[4]][3:4]
    [1] "3.932***" "(0.416)"
    """
    given = flattened(models)
    requests = [each for asked in vcov or () for each in _words_apart(asked)]
    given = given * len(requests) if len(given) == 1 and requests else given
    columns = [replace(column, level=conf_level) for column in columns_of(context, given)]
    has_limits = any("conf." in pattern for pattern in (*estimate, *statistic))
    for place, ((_, fit), asked, is_ratio) in enumerate(
        zip(
            given,
            _for_each(requests or [NULL], len(given), "vcov"),
            _for_each(exponentiate or [False], len(given), "exponentiate"),
            strict=True,
        )
    ):
        column = columns[place]
        if column.fit and column.classes[0] in _TESTED_BY_T:
            column = column.retested(column.fit.df_residual)
        column = under_covariance(context, column, fit, asked)
        column = with_own_limits(context, column, fit) if has_limits else column
        columns[place] = column.exponentiated() if is_ratio else column
    table = prepared(ModelTable.of(columns, _stars(stars)), splits_outcomes=_splits(shape))
    table = with_chosen_terms(context, table, coef_map, coef_omit, coef_rename)
    look = SummaryLook(
        _for_each(estimate, len(table.columns), "estimate"),
        statistic,
        formatter(context, fmt),
        chosen_measures(context, gof_map),
        matcher(gof_omit or (), perl=True),
        title,
        [] if notes is None else texts_of(context, notes),
    )
    if add_rows is not None:
        table = replace(table, extra_rows=added_rows(context, add_rows, len(table.columns)))
    rows = with_rows_placed(summary_rows(table, look), context.value_of("add_rows"))
    if output in ("data.frame", "dataframe"):
        return _as_frame(table, rows)
    grid = summary_grid(table, look, rows)
    grid = grid.without_markup() if escape else grid
    if align is not None:
        if len(align) != grid.width or not set(align) <= set("lcrd"):
            raise RxError(f"'align' needs one of l, c, r or d for each of {grid.width} columns")
        grid = grid._replace(sides=[SIDES.get(letter, "right") for letter in align])
    if output == "kableExtra":
        return _as_kable(context, grid, escape)
    if output in _WRITERS:
        return Record(ShownTable(grid, output), {"lines": _WRITERS[output](grid)}, ["tinytable"])
    if "." not in output:
        raise RxError(f"'output' must be a file's name, or one of {listing([*_WRITERS][::-1])}")
    save_grid(grid, output)
    return None


@builtin("print.tinytable")
def print_table(context: Context, x: ShownTable, output: str | None = None) -> Invisible:
    """Show a table from `modelsummary`."""
    grid = x.grid
    if (format := output or x.format) not in _WRITERS:
        raise RxError(f"'output' must be one of {listing([*_WRITERS][::-1])}")
    show(context, _WRITERS[format](grid), grid, is_html="latex" not in format)
    return Invisible(context.value_of("x"))


@builtin("as.character.tinytable")
def table_text(x: ShownTable) -> str:
    """The text of a table from `modelsummary`."""
    return as_text(_WRITERS[x.format](x.grid))


def _words_apart(asked: Value) -> list[Value]:
    is_words = isinstance(asked, Vector) and asked.kind == "character"
    return [strings([word]) for word in text_items(asked)] if is_words else [asked]


def _for_each(items: Sequence[Item], count: int, argument: str) -> Sequence[Item]:
    if len(items) not in (1, count):
        raise RxError(f"'{argument}' has {len(items)} elements for {count} models")
    return [*items] * (count // len(items))


def _stars(stars: Vector | None) -> Sequence[Star]:
    if stars is None or stars.kind == "logical":
        return USUAL_STARS if stars is not None and stars.data.any() else ()
    if not (stars.is_numeric and stars.names):
        raise RxError("'stars' must be TRUE, FALSE, or cutoffs with names, as in c(\"*\" = 0.05)")
    return [*map(Star, stars.names, as_floats(stars).tolist())]


def _splits(shape: Formula | None) -> bool:
    """Does each outcome of a fit get its own column?"""
    if shape is None:
        return True
    down, across = (
        set(re.findall(r"[\w.]+", deparse(side))) if side else set()
        for side in (shape.response, shape.right)
    )
    if "term" not in down or "model" in down or "statistic" in across:
        raise RxError("'shape' can only move a fit's outcomes, as in term ~ model + response")
    return down <= {"term", "statistic"}


def _as_kable(context: Context, grid: Grid, escape: bool) -> Value:
    """For kableExtra's functions to work on."""

    def texts(cells: Iterable[Cell]) -> list[str]:
        return [written(each.runs, PLAIN if escape else HTML) for each in cells]

    columns = [strings(texts(row[at] for row in grid.body)) for at in range(grid.width)]
    frame = Frame([title or " " for title in texts(grid.head[0])], columns)
    sides = "".join(grid.side(place)[0] for place in range(grid.width))
    caption = written(grid.caption, PLAIN) or None
    table = context.call("kable", frame, "html", align=sides, caption=caption, escape=escape)
    notes = [written(note, PLAIN) for note in grid.notes]
    return context.call("footnote", table, general=notes, general_title="") if notes else table


def _as_frame(table: ModelTable, rows: list[SummaryRow]) -> Frame:
    texts = [
        [row.part, row.term.text, row.statistic, *(written(each.runs, PLAIN) for each in row.cells)]
        for row in rows
    ]
    names = ["part", "term", "statistic", *(column.title for column in table.columns)]
    return Frame(names, [strings(row[at] for row in texts) for at in range(len(names))])
