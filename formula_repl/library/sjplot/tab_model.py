"""`tab_model`: fits side by side, with intervals and p-values."""

import re
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from formula_repl.errors import RxError, advise
from formula_repl.library.arguments import settings
from formula_repl.library.arguments.estimates import estimates_of
from formula_repl.library.arguments.settings import (
    option_names,
    other_than,
    require_known,
    settings_of,
)
from formula_repl.library.arguments.tables import (
    Listed,
    as_text,
    at_places,
    columns_of,
    flattened,
    matcher,
    named_texts,
    save_grid,
    with_own_limits,
)
from formula_repl.models.tables.column import INTERCEPT, ModelColumn
from formula_repl.models.tables.table import ModelTable, stars_at
from formula_repl.printing.tables import formats
from formula_repl.printing.tables.grid import Grid
from formula_repl.printing.tables.layouts.tab_model import Digits, TabLook, scale_titles, tab_grid
from formula_repl.runtime.builtins.converters import Dots, Doubles, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import NULL, Floats, Value, Vector
from formula_repl.values.environment import Function
from formula_repl.values.matrix import Matrix
from formula_repl.values.record import Record


@dataclass(frozen=True)
class Options:
    transform: Function | None = None
    show_intercept: bool = True
    show_ci: Doubles = field(default_factory=lambda: np.array([0.95]))
    terms: Strings | None = None
    rm_terms: Strings = field(default_factory=list)
    keep: Strings | None = None
    drop: Strings = field(default_factory=list)
    order_terms: Vector | None = None
    pred_labels: Vector | None = None
    dv_labels: Strings = field(default_factory=list)
    string_intercept: str = INTERCEPT
    auto_label: bool = True
    vcov_fun: Matrix | str | Function | None = None
    vcov_args: Vector | None = None
    p_threshold: Doubles = field(default_factory=lambda: np.array([0.05, 0.01, 0.001]))
    p_val: str = "wald"
    df_method: str | None = None
    digits: settings.Digits = 2
    digits_p: settings.Digits = 3
    digits_rsq: settings.Digits = 3
    digits_re: settings.Digits = 2
    file: str | None = None


_OPTIONS = option_names(Options, TabLook)
_SKIPPED = (
    "CSS use.viewer encoding wrap.labels linebreak prefix.labels"
    " case minus.sign col.order show.reflvl"
)
_DF_METHODS = {"kr": "kenward-roger", "kenward": "kenward-roger", "satterthwaite": "satterthwaite"}


@builtin("tab_model")
def tab_model(context: Context, dots: Dots) -> Record | None:
    """Set fits side by side with intervals and p-values: as odds, rate or hazard ratios where
    the link calls for them, unless `transform = NULL`.

    `file` ends in .html, .doc, .docx, .md or .tex. `pred.labels`, `dv.labels`, `title` and the
    `string.` arguments give the words, and `terms`, `rm.terms` and the `show.` arguments choose
    what is shown. It also takes `vcov.fun`, `p.style`, `collapse.ci` and `digits`.

    > grepl("3.10 – 4.77", tab_model(lm(dist ~ speed, cars))$page.content)
    [1] TRUE
    """
    objects = [dot for dot in other_than(dots, _OPTIONS) if not dot.name]
    require_known(context, Dots([dot for dot in dots if dot.name]), _OPTIONS, _SKIPPED)
    options, look = settings_of(context, Options, dots), settings_of(context, TabLook, dots)
    given = [Listed("", each.value) for dot in objects for each in flattened(dot.value)]
    level = (
        float(options.show_ci[0])
        if len(options.show_ci) and dots.named.get("show.ci") is not NULL
        else 0
    )
    if not 0 <= level <= 1:
        raise RxError("'show.ci' must be FALSE, or a level such as 0.95")
    columns, scales = list[ModelColumn](), list[str]()
    for column, (_, fit) in zip(columns_of(context, given), given, strict=True):
        column = _under_options(context, replace(column, level=level % 1 or 0.95), fit, options)
        column = with_own_limits(context, column, fit) if level else column
        plain, ratio = scale_titles(column) or ("Estimates", "")
        if function := options.transform:
            change = partial(_applied, context, function)
            is_ratio = np.allclose(change(np.arange(3.0)), np.exp(np.arange(3.0)))
            column = column.exponentiated() if is_ratio else column.transformed(change)
            plain = ratio if is_ratio and ratio else "Estimates"
        elif ratio and "transform" not in dots.named:
            column, plain = column.exponentiated(), ratio
        columns += (parts := column.with_smooths_summed_up().by_outcome())
        scales += [plain] * len(parts)
    for place, title in enumerate(options.dv_labels[: len(columns)]):
        columns[place] = replace(columns[place], title=title)
    table = _chosen(ModelTable.of(columns, stars_at(options.p_threshold.tolist())), options)
    digits = Digits(options.digits, options.digits_p, options.digits_rsq, options.digits_re)
    grid = tab_grid(table, scales, look, digits, shows_limits=bool(level))
    if options.file is not None:
        save_grid(grid, options.file)
        return None
    html = formats.html(grid)
    parts_of = {
        "page.content": as_text(html),
        "knitr": as_text(html),
        "page.complete": as_text(formats.html_page(html)),
    }
    return Record(grid, parts_of, ["sjTable"])


@builtin("print.sjTable")
def print_table(context: Context, x: Record) -> Invisible:
    """Show a table from `tab_model`: as text in a terminal, and as HTML on a page."""
    if not isinstance(grid := x.payload, Grid):
        raise RxError("'x' must be the result of tab_model()")
    context.console.write_table(as_text(formats.ruled_text(grid)), "\n".join(formats.html(grid)))
    return Invisible(x)


def _applied(context: Context, function: Function, numbers: Floats) -> Floats:
    if len(result := as_floats(as_vector(context.call(function, numbers)))) != len(numbers):
        raise RxError("'transform' must give one number for each that it is given")
    return result


def _under_options(
    context: Context, column: ModelColumn, fit: Value, options: Options
) -> ModelColumn:
    method = options.df_method or options.p_val
    if method in _DF_METHODS and column.fit:
        column = replace(
            ModelColumn.of(column.fit.with_df_method(_DF_METHODS[method])[0]), level=column.level
        )
    elif method not in ("wald", "profile"):
        raise RxError('\'df.method\' must be "wald", "satterthwaite" or "kr"')
    if (source := options.vcov_fun) is None:
        return column
    extra = options.vcov_args or as_vector(NULL)
    named = {name: extra.element(place) for place, name in enumerate(extra.names or ())}
    if isinstance(source, str) and source.startswith("HC") and source != "HC":
        source, named = "vcovHC", {"type": source, **named}  # type: ignore[dict-item]
    if not isinstance(source, Matrix):
        name = f"vcov{source}" if source in ("HC", "CL", "HAC") else source
        source = Matrix.from_value(context.call(name, fit, **named))
    return column.under(estimates_of(context, fit, source), "Custom")


def _level_names(column: ModelColumn) -> dict[str, str]:
    """A coefficient for a level, such as "woolB", is shown as "wool [B]"."""
    recipe = column.fit.fixed_recipe if column.fit else None
    levels = recipe.levels if recipe else {}
    bare = {name: re.sub(r"^(?:as\.)?factor\((.*)\)$", r"\1", name) for name in levels}
    return {
        f"{name}{level}": f"{bare[name]} [{level}]" for name in levels for level in levels[name]
    }


def _chosen(table: ModelTable, options: Options) -> ModelTable:
    table = table.without_aliased()
    is_kept, is_dropped = matcher(options.keep or [""], perl=True), matcher(options.drop, perl=True)
    removed = {*options.rm_terms, *[INTERCEPT] * (not options.show_intercept)}
    table = table.keeping(
        lambda term: is_kept(term) and not is_dropped(term) and term not in removed
    )
    table = table.keeping(lambda term: options.terms is None or term in options.terms)
    table = table.with_first(
        [INTERCEPT, *(n for c in table.columns for n in c.names_in("threshold"))]
    )
    given = options.pred_labels
    labels = {INTERCEPT: options.string_intercept}
    if given is not None and given.names:
        labels |= named_texts(given)
    elif given is not None and len(given) == len(table.terms):
        labels = dict(zip(table.terms, text_items(given), strict=True))
    elif given is not None:
        advise(f"'pred.labels' is skipped: it has {len(given)} labels for {len(table.terms)} rows")
    if options.order_terms is not None:
        table = table.with_first(at_places(table.terms, options.order_terms, "order.terms"))
    if not options.auto_label:
        return replace(table, labels=labels)
    levels = {old: new for column in table.columns for old, new in _level_names(column).items()}
    shown = {
        term: " × ".join(levels.get(part, part) for part in term.split(":")) for term in table.terms
    }
    return replace(
        table.renamed(shown), labels={shown[t]: text for t, text in labels.items() if t in shown}
    )
