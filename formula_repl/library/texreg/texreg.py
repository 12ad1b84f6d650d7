"""`screenreg`, `texreg`, `htmlreg` and `wordreg`: one table of fits in four formats."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import cycle

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.arguments.settings import (
    Digits,
    Elements,
    Flags,
    option_names,
    require_known,
    settings_of,
)
from formula_repl.library.arguments.tables import (
    as_text,
    at_places,
    columns_of,
    flattened,
    lined_up,
    matcher,
    named_texts,
    save,
    save_grid,
    show,
)
from formula_repl.models.tables.column import INTERCEPT, ModelColumn
from formula_repl.models.tables.table import ModelTable, Star, stars_at
from formula_repl.numerics.distributions.tails import t_multiplier
from formula_repl.printing.tables.grid import Cell, Grid, Row, Run, cell, label
from formula_repl.printing.tables.layouts.texreg import formats, rows
from formula_repl.printing.tables.layouts.texreg.rows import SWITCHES, TexregLook
from formula_repl.runtime.builtins.converters import Dots, Doubles, Strings, converter_for
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import NULL, Floats, Value, Vector, object_array, scalar


@dataclass(frozen=True)
class Contents:
    stars: Doubles = field(default_factory=lambda: np.array([0.001, 0.01, 0.05]))
    symbol: str = "."
    digits: Digits = 2
    custom_header: Vector | None = None
    custom_model_names: Strings | None = None
    custom_coef_names: Vector | None = None
    custom_coef_map: Vector | None = None
    custom_gof_names: Vector | None = None
    custom_gof_rows: Vector | None = None
    override_coef: Elements = field(default_factory=list)
    override_se: Elements = field(default_factory=list)
    override_pvalues: Elements = field(default_factory=list)
    override_pval: Elements = field(default_factory=list)
    override_ci_low: Elements = field(default_factory=list)
    override_ci_up: Elements = field(default_factory=list)
    omit_coef: Strings = field(default_factory=list)
    reorder_coef: Vector | None = None
    reorder_gof: Vector | None = None
    ci_force: Flags = field(default_factory=lambda: [False])
    ci_force_level: Level = 0.95
    groups: Vector | None = None


_INCLUDES = [f"include.{switch}" for switch in SWITCHES]
_SKIPPED = (
    "bold longtable threeparttable no.margin inline.css html.tag head.tag body.tag indentation"
    " margin padding color outer.rules inner.rules star.symbol siunitx"
)


class TexregTable(Vector):
    """The text of a table, which keeps the table itself for a page to show."""

    def __init__(self, lines: list[str], grid: Grid) -> None:
        attrs: dict[str, Value] = {"class": scalar("texregTable")}
        super().__init__("character", object_array([as_text(lines)]), None, attrs)
        self.grid = grid


@builtin("screenreg")
def screenreg(context: Context, l: Value, file: str | None = None, *, dots: Dots) -> Value | None:  # noqa: E741
    """Set fits side by side as text.

    `custom.model.names`, `custom.coef.map`, `custom.coef.names`, `custom.gof.rows`,
    `custom.header` and `custom.note` give the words. `override.se` and its kin replace numbers,
    and the stars follow. It also takes `stars`, `digits`, `single.row`, `ci.force`, `omit.coef`,
    `reorder.coef`, `groups`, and switches such as `include.aic`.

    > strsplit(screenreg(lm(dist ~ speed, cars)), "\\n")[[1]][7]
    [1] "speed          3.93 ***"
    """
    return _served(formats.text, *_table(context, l, dots), file)


@builtin("texreg")
def texreg(context: Context, l: Value, file: str | None = None, *, dots: Dots) -> Value | None:  # noqa: E741
    """As `screenreg`, in LaTeX. It also takes `caption`, `label`, `booktabs` and `dcolumn`.

    > grepl("3.93^{***}", texreg(lm(dist ~ speed, cars)), fixed = TRUE)
    [1] TRUE
    """
    return _served(formats.latex, *_table(context, l, dots), file)


@builtin("htmlreg", "knitreg")
def htmlreg(context: Context, l: Value, file: str | None = None, *, dots: Dots) -> Value | None:  # noqa: E741
    """As `screenreg`, in HTML.

    > grepl("3.93<sup>", htmlreg(lm(dist ~ speed, cars)))
    [1] TRUE
    """
    return _served(formats.html, *_table(context, l, dots), file)


@builtin("wordreg")
def wordreg(context: Context, l: Value, file: str, *, dots: Dots) -> None:  # noqa: E741
    """As `screenreg`, in a Word file.

    > wordreg(lm(dist ~ speed, cars), tempfile(fileext = ".docx"))
    """
    save_grid(_table(context, l, dots)[0], file)


@builtin("print.texregTable")
def print_table(context: Context, x: Vector) -> Invisible:
    """Show a table from `screenreg`, `texreg` or `htmlreg`."""
    text = "".join(text_items(x))
    if isinstance(x, TexregTable):
        show(context, text.split("\n")[:-1], x.grid, is_html=text.startswith("<"))
    else:
        context.write(text)
    return Invisible(x)


def _served(
    write: Callable[[Grid, TexregLook], list[str]], grid: Grid, look: TexregLook, file: str | None
) -> Value | None:
    if file is None:
        return TexregTable(write(grid, look), grid)
    save(file, write(grid, look))
    return None


def _table(context: Context, models: Value, dots: Dots) -> tuple[Grid, TexregLook]:
    require_known(context, dots, [*option_names(Contents, TexregLook), *_INCLUDES], _SKIPPED)
    options, look = settings_of(context, Contents, dots), settings_of(context, TexregLook, dots)
    if not 0 <= look.column_spacing <= 100:
        raise RxError("'column.spacing' must be from 0 to 100")
    given = {name: value for name, value in dots.named.items() if name in _INCLUDES}
    switches = {n[8:]: converter_for(bool)(value, context.env) for n, value in given.items()}
    columns, intervals = [], []
    for place, (column, is_forced) in enumerate(
        zip(columns_of(context, flattened(models)), cycle(options.ci_force))
    ):
        column = _overridden(column, place, options, is_forced)
        column = column if switches.get("thresholds", True) else column.without("threshold")
        has_own = column.choice_by_class({"lm_robust": True, "iv_robust": True}, False)
        intervals.append(bool(column.given_limits) or (has_own and switches.get("ci", True)))
        column = column.with_smooths_summed_up("EDF: {}", has_df=True)
        columns.append(
            column.renamed(lambda n: n.replace(":", ": ", 1)) if column.outcomes else column
        )
    table = _chosen(ModelTable.of(columns, _stars(options)).without_aliased(), options)
    table = table.keeping(lambda term: term != INTERCEPT or switches.get("intercept", True))
    terms = rows.term_rows(table, intervals, options.digits, look)
    terms = rows.grouped(terms, _places(options.groups, "groups", len(table.terms)), look)
    measures = rows.measure_rows(table, switches, options.digits, look)
    for place, title in _given_names(options.custom_gof_names, len(measures), "custom.gof.names"):
        measures[place][0] = cell(label(title))
    measures = [*_own_rows(options, len(columns), look), *measures]
    if options.reorder_gof is not None:
        order = at_places([*map(str, range(len(measures)))], options.reorder_gof, "reorder.gof")
        measures = [measures[int(place)] for place in order]
    notes = [*filter(None, [rows.note(table, intervals, look)])]
    return Grid(
        _head(columns, options), [terms, measures], notes, cell(label(look.caption)).runs
    ), look


def _overridden(column: ModelColumn, place: int, options: Contents, is_forced: bool) -> ModelColumn:
    def given(values: list[Value], argument: str) -> Floats | None:
        value = values[place] if place < len(values) else NULL
        # A single 0 leaves a fit's own numbers.
        is_kept = value is NULL or text_items(value) == ["0"]
        return None if is_kept else lined_up(column, value, f"override.{argument}")

    if (errors := given(options.override_se, "se")) is not None:
        column = column.with_numbers(standard_errors=errors).retested()
    if is_forced:
        reach = t_multiplier(options.ci_force_level, math.inf) * column.tests.standard_errors
        column = replace(
            column, given_limits=(column.tests.estimates - reach, column.tests.estimates + reach)
        )
    if (estimates := given(options.override_coef, "coef")) is not None:
        if np.allclose(estimates, np.exp(column.tests.estimates), equal_nan=True) and is_forced:
            column = column.transformed(np.exp)
        elif column.given_limits:
            low, high = (
                limit + estimates - column.tests.estimates for limit in column.given_limits
            )
            column = replace(column, given_limits=(low, high))
        column = column.with_numbers(estimates=estimates)
    if (
        p_values := given(options.override_pvalues or options.override_pval, "pvalues")
    ) is not None:
        column = column.with_numbers(p_values=p_values)
    lows, highs = given(options.override_ci_low, "ci.low"), given(options.override_ci_up, "ci.up")
    if (lows is None) != (highs is None):
        raise RxError("'override.ci.low' and 'override.ci.up' go together")
    return column if lows is None or highs is None else replace(column, given_limits=(lows, highs))


def _stars(options: Contents) -> list[Star]:
    cutoffs = sorted(cutoff for cutoff in options.stars.tolist() if cutoff > 0)
    if len(cutoffs) > 4:
        raise RxError("'stars' takes at most four cutoffs")
    return [*stars_at(cutoffs[:3]), *(Star(options.symbol, cutoff) for cutoff in cutoffs[3:])]


def _given_names(given: Vector | None, count: int, argument: str) -> list[tuple[int, str]]:
    """By place. NA leaves a name as it is."""
    if given is None:
        return []
    if len(given) != count:
        raise RxError(f"'{argument}' has {len(given)} names for {count} rows")
    return [(at, text) for at, text in enumerate(text_items(given)) if not given.missing()[at]]


def _chosen(table: ModelTable, options: Contents) -> ModelTable:
    if options.custom_coef_map is not None:
        labels = named_texts(options.custom_coef_map)
        if not (table := table.keeping(labels.__contains__)).terms:
            raise RxError("'custom.coef.map' names none of the coefficients")
        return table.with_first(labels).renamed(labels)
    is_omitted, every = matcher(options.omit_coef, perl=True), table.terms
    table = table.keeping(lambda term: not is_omitted(term))
    # The names may be for every coefficient, or for those that are left.
    given = options.custom_coef_names
    named = every if given is not None and len(given) == len(every) else table.terms
    table = table.renamed(
        {named[at]: text for at, text in _given_names(given, len(named), "custom.coef.names")}
    )
    if options.reorder_coef is not None:
        table = table.with_first(at_places(table.terms, options.reorder_coef, "reorder.coef"))
    return table


def _places(given: Vector | None, argument: str, count: int) -> dict[str, list[int]]:
    if given is None:
        return {}
    places = [as_vector(given.element(at)) for at in range(len(given))]
    if not given.names or not all(each.is_numeric and len(each) for each in places):
        raise RxError(f"'{argument}' must be a list of numbers with names, as in list(A = 1:2)")
    numbers = [*map(str, range(1, count + 1))]
    return {
        name: [*map(int, at_places(numbers, each, argument))]
        for name, each in zip(given.names, places, strict=True)
    }


def _head(columns: list[ModelColumn], options: Contents) -> list[Row]:
    titles = options.custom_model_names or [
        c.title or f"Model {n}" for n, c in enumerate(columns, 1)
    ]
    if len(titles) != len(columns):
        raise RxError(f"'custom.model.names' has {len(titles)} names for {len(columns)} models")
    spanning, used = [Cell()], 0
    for title, places in _places(options.custom_header, "custom.header", len(columns)).items():
        if places != [*range(places[0], places[-1] + 1)] or places[0] <= used:
            raise RxError("each of 'custom.header' must span models that follow the last one's")
        spanning += [
            *[Cell()] * (places[0] - used - 1),
            cell(label(title), span=len(places), is_underlined=True),
        ]
        used = places[-1]
    spanning += [Cell()] * (len(columns) - used)
    return [
        *[spanning] * bool(used),
        [Cell(), *(cell(label(t) if options.custom_model_names else t) for t in titles)],
    ]


def _own_rows(options: Contents, count: int, look: TexregLook) -> list[Row]:
    given, result = options.custom_gof_rows or as_vector(NULL), []
    for place in range(len(given)):
        values = as_vector(given.element(place))
        if not given.names or len(values) != count:
            raise RxError(f"each of 'custom.gof.rows' needs a name, and {count} values")
        runs = [*map(label, text_items(values))]
        if values.is_numeric:
            numbers = as_floats(values)
            digits = options.digits * bool(np.nansum(numbers % 1))
            runs = [Run(rows.number(number, digits, look), "number") for number in numbers.tolist()]
        result.append([cell(label(given.names[place])), *map(cell, runs)])
    return result
