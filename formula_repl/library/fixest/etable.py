"""`etable`: fits side by side, for the console or for LaTeX."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, cycle, repeat
from pathlib import PurePath
from typing import Literal

from formula_repl.errors import RxError
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.arguments.settings import (
    Elements,
    option_names,
    other_than,
    require_known,
    settings_of,
)
from formula_repl.library.arguments.tables import (
    Listed,
    as_text,
    columns_of,
    flattened,
    named_texts,
    refuse_document,
    save_grid,
    show,
)
from formula_repl.library.base.system.text_files import write_text
from formula_repl.library.fixest.etable_foot import (
    family_name,
    measure_rows,
    own_rows,
    rounding_of,
    sample_rows,
)
from formula_repl.library.fixest.results import matching
from formula_repl.library.modelsummary.covariances import under_covariance
from formula_repl.models.families.panel.packages.fixest import FixestFit
from formula_repl.models.tables.column import ModelColumn
from formula_repl.models.tables.table import ModelTable, Star, stars_at
from formula_repl.printing.layout import Column, grid_lines
from formula_repl.printing.tables import formats
from formula_repl.printing.tables.grid import Grid
from formula_repl.printing.tables.layouts import etable as layout
from formula_repl.printing.tables.layouts.etable import EtableLook, Foot
from formula_repl.printing.tables.markup import PLAIN, written
from formula_repl.runtime.builtins.converters import Dot, Dots, Integers, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import SessionState
from formula_repl.syntax.deparse import label
from formula_repl.syntax.nodes import Call, Name, Node, head_of
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.combine import make_unique
from formula_repl.values.core import NULL, Value, Vector, doubles, strings
from formula_repl.values.frame import Frame
from formula_repl.values.language import Formula
from formula_repl.values.record import Record


@dataclass(frozen=True)
class Options:
    vcov: Elements = field(default_factory=list)
    se: Value = NULL
    cluster: Value = NULL
    ssc: Value = NULL
    stage: Integers | None = None
    digits: Vector | None = None
    digits_stats: Vector | None = None
    tex: bool | None = None
    fitstat: Formula | Vector | None = None
    coefstat: Literal["se", "tstat", "confint", "pvalue"] = "se"
    ci: Level = 0.95
    se_below: bool | None = None
    keep: Strings | None = None
    drop: Strings | None = None
    order: Strings = field(default_factory=list)
    dict: Vector | None = None
    headers: Vector | None = None
    extralines: Vector | None = None
    group: Vector | None = None
    signif_code: Vector | None = None
    depvar: bool = True
    title: str = ""
    caption: str = ""
    label: str = ""
    notes: Strings = field(default_factory=list)
    file: str | None = None
    replace: bool = False


_OPTIONS = option_names(Options)
_SKIPPED = (
    "style.tex style.df float placement fontsize adjustbox tabular arraystretch tpt view markdown"
    " page.width highlight coef.style family se.row powerBelow interaction.combine"
)


class _Defaults(SessionState):
    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self.options: list[Dot] = []


@builtin("etable", "esttable", "esttex")
def etable(context: Context, dots: Dots) -> Value | None:
    """Set fits side by side, with their fixed effects and kinds of standard error.

    `tex = TRUE` gives LaTeX, and `file` a .tex, .docx, .html or .md file. `vcov` and `cluster`
    change the errors, `keep`, `drop` and `order` choose rows, `dict`, `headers` and `extralines`
    give words, and `fitstat` the measures. It also takes `digits`, `coefstat`, `se.below`,
    `signif.code`, `stage`, `title`, `label` and `notes`.

    > etable(feols(mpg ~ wt | cyl, mtcars))[3, 2]
    [1] "-3.206*** (0.7539)"
    """
    defaults = context.state(_Defaults)
    objects = [
        dot
        for dot in other_than(dots, _OPTIONS)
        if dot.name not in _SKIPPED.split() and (not dot.name or _holds_fits(dot.value))
    ]
    require_known(context, Dots([dot for dot in dots if dot not in objects]), _OPTIONS, _SKIPPED)
    options = settings_of(context, Options, Dots([*defaults.options, *dots]))
    is_tex = options.tex or context.name == "esttex" or (options.tex is None and bool(options.file))
    columns = [
        replace(c, level=options.ci)
        for c in _columns(context, [*_titled(context, objects)], options)
    ]
    columns = [*_spelt_alike(columns)]
    names = defaults.names | named_texts(options.dict)
    is_below = is_tex if options.se_below is None else options.se_below
    look = EtableLook(
        rounding_of(options.digits, 4), options.coefstat, is_below, names, options.depvar
    )
    table = _chosen(ModelTable.of(columns, _stars(options.signif_code, is_tex)), options, look)
    headers = own_rows(options.headers, len(columns), "headers")
    foot = Foot(
        [*headers, *sample_rows(columns)],
        [*map(family_name, columns)],
        measure_rows(columns, options.fitstat, rounding_of(options.digits_stats, 5)),
    )
    if not is_tex:
        texts = layout.console_columns(table, look, foot)
        titles = map(layout.fitted_title, make_unique([c.title for c in columns]), texts[1:])
        frame = Frame([" ", *make_unique([*titles])], [*map(strings, texts)]).to_value()
        cutoffs = doubles([star.below for star in table.stars], [star.mark for star in table.stars])
        return frame.with_class("etable_df", "data.frame").with_attr("signif", cutoffs)
    grid = layout.paper_grid(table, look, foot, options.title or options.caption, options.notes)
    lines = (
        formats.latex(grid, options.label)
        if grid.caption or options.label
        else formats.latex_tabular(grid)
    )
    if options.file is None:
        return Record(grid, {"lines": lines}, ["etable_tex"])
    if PurePath(options.file).suffix.lower() in (".docx", ".html", ".md"):
        save_grid(grid, options.file)
    else:
        refuse_document(options.file)
        write_text(context, as_text(lines), strings([options.file]), append=not options.replace)
    return None


@builtin("print.etable_df")
def print_etable(context: Context, x: Frame) -> Invisible:
    """Show a table from `etable`."""
    given = as_vector(context.value_of("x"))
    if not x.names:
        raise RxError("'x' must be the result of etable()")
    labels, *columns = (Column(name, text_items(column)) for name, column in x.items())
    for at, line in enumerate(grid_lines(labels.cells, columns, context.style.width)):
        starts_next_panel = at > 0 and at % (x.nrow + 1) == 0
        context.write_lines(["", line] if starts_next_panel else [line])
    if (cutoffs := as_vector(given.attrs.get("signif", NULL))).names:
        stars = [*map(Star, cutoffs.names, as_floats(cutoffs).tolist())]
        context.write_lines(["---", layout.legend(stars)])
    return Invisible(given)


@builtin("print.etable_tex")
def print_etable_tex(context: Context, x: Record) -> Invisible:
    """Show the LaTeX from `etable`."""
    if not isinstance(x.payload, Grid):
        raise RxError("'x' must be the result of etable()")
    show(context, text_items(x.element(0)), x.payload, is_html=False)
    return Invisible(x)


@builtin("setFixest_dict")
def set_dictionary(
    context: Context, dict: Vector | None = None, *, reset: bool = False, dots: Dots
) -> None:
    """Name variables for `etable`, as in `c(wt = "Weight")`.

    > setFixest_dict(wt = "Weight")
    """
    defaults = context.state(_Defaults)
    named = {name: "".join(text_items(value)) for name, value in dots.named.items()}
    defaults.names = ({} if reset else defaults.names) | named_texts(dict) | named


@builtin("setFixest_etable")
def set_defaults(context: Context, dots: Dots, *, reset: bool = False) -> None:
    """Set defaults for the options of `etable`.

    > setFixest_etable(digits = 3)
    """
    require_known(context, dots, _OPTIONS, _SKIPPED)
    settings_of(context, Options, dots)
    defaults = context.state(_Defaults)
    defaults.options = [*([] if reset else defaults.options), *dots]


def _spelt_alike(columns: list[ModelColumn]) -> Iterator[ModelColumn]:
    """An interaction keeps the order in which it first appears, so that a:b and b:a share a row."""
    spellings: dict[frozenset[str], str] = {}
    for column in columns:
        keys = (frozenset(re.split(r"(?<!:):(?!:)", name)) for name in column.names)
        names = [*map(spellings.setdefault, keys, column.names)]
        is_distinct = len(set(names)) == len(names)
        yield replace(column, tests=column.tests._replace(names=names)) if is_distinct else column


def _holds_fits(value: Value) -> bool:
    return any(isinstance(each.value, Record) for each in flattened(value))


def _title_of(node: Node) -> str:
    is_code = isinstance(node, Name | Call) and head_of(node) != "list"
    return label(node) if is_code and label(node) != "..." else ""


def _titled(context: Context, objects: list[Dot]) -> Iterator[Listed]:
    nodes = [
        node
        for name, node in context.node.args
        if name is None or any(name == d.name for d in objects)
    ]
    codes = map(_title_of, nodes)
    count = 0
    for (name, value), code in zip(objects, chain(codes, repeat("")), strict=False):
        fits, stem = flattened(value), name or code
        if len(objects) == 1 and not value.classes:
            stem = ""
        for number, (title, fit) in enumerate(fits, 1):
            count += 1
            own = "" if value.inherits("fixest_multi") else title
            yield Listed(
                own or (stem + f".{number}" * (len(fits) > 1) if stem else f"model {count}"), fit
            )


def _columns(context: Context, given: list[Listed], options: Options) -> list[ModelColumn]:
    requests = options.vcov or [NULL]
    given = given * len(requests) if len(given) == 1 else given
    if given and len(requests) not in (1, len(given)):
        raise RxError(f"'vcov' has {len(requests)} elements for {len(given)} models")
    columns = []
    for before, (title, fit), request in zip(columns_of(context, given), given, cycle(requests)):
        if FixestFit.behind(fit):
            asked = {
                "vcov": request,
                "se": options.se,
                "cluster": options.cluster,
                "ssc": options.ssc,
            }
            stages = flattened(context.call("summary", fit, stage=options.stage, **asked))
            titles = (
                [title] if len(stages) == 1 else [f"{title}.{at + 1}" for at in range(len(stages))]
            )
            columns += columns_of(
                context,
                [Listed(own, stage.value) for own, stage in zip(titles, stages, strict=True)],
            )
        else:
            request = next(
                (each for each in (request, options.cluster, options.se) if each is not NULL), NULL
            )
            columns += (
                under_covariance(context, before, fit, request)
                .with_smooths_summed_up()
                .by_outcome()
            )
    return columns


def _stars(given: Vector | None, is_tex: bool) -> list[Star]:
    if given is None:
        return (
            stars_at([0.1, 0.05, 0.01])
            if is_tex
            else [*stars_at([0.05, 0.01, 0.001]), Star(".", 0.1)]
        )
    if given.missing().all():
        return []
    if not given.is_numeric:
        raise RxError('\'signif.code\' must be cutoffs, as in c("**" = 0.01, "*" = 0.05), or NA')
    cutoffs = as_floats(given).tolist()
    return [*map(Star, given.names, cutoffs)] if given.names else stars_at(cutoffs)


def _chosen(table: ModelTable, options: Options, look: EtableLook) -> ModelTable:
    shown = {term: written(layout.term_cell(term, look, "x").runs, PLAIN) for term in table.terms}

    def fitting(pattern: str) -> list[str]:
        """A pattern is for the names shown, or with a leading % for the coefficients' own."""
        names = [*shown] if "%" in pattern[:2] else [*shown.values()]
        own = pattern[:2].replace("%", "") + pattern[2:]
        return [[*shown][at] for at in matching(names, [own], None)]

    kept = set(chain(*map(fitting, options.keep))) if options.keep else set(shown)
    kept -= set(chain(*map(fitting, options.drop or ())))
    rows = own_rows(options.extralines, len(table.columns), "extralines")
    groups = options.group or as_vector(NULL)
    for place, title in enumerate(groups.names or ()):
        members = set(chain(*map(fitting, text_items(groups.element(place)))))
        rows.insert(
            place,
            [
                title.lstrip("^_-"),
                *("Yes" if members & c.entries.keys() else "No" for c in table.columns),
            ],
        )
        kept -= members
    table = table.keeping(kept.__contains__).with_first(chain(*map(fitting, options.order)))
    # Terms that read alike share a row, as x does with the instrumented fit_x.
    firsts = {shown[term]: term for term in reversed(table.terms)}
    if all(len({shown[name] for name in c.names}) == len(c.names) for c in table.columns):
        table = table.renamed({term: firsts[shown[term]] for term in table.terms})
    return replace(table, extra_rows=rows)
