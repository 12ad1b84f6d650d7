"""`stargazer`: fits side by side, and summaries or cells of data."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, cycle, repeat
from pathlib import PurePath

from formula_repl.errors import RxError, listing
from formula_repl.library.arguments.settings import (
    option_names,
    other_than,
    settings_of,
    unknown_option,
)
from formula_repl.library.arguments.tables import (
    Listed,
    column_of,
    flattened,
    matcher,
    save,
    show,
)
from formula_repl.library.base.text.paste import texts_of
from formula_repl.library.stargazer.data import lines_of_data
from formula_repl.library.stargazer.numbers import with_given_numbers
from formula_repl.library.stargazer.options import ForData, ForModels, Numbers, Shared
from formula_repl.library.stargazer.rows import arranged, given_labels
from formula_repl.models.tables.column import INTERCEPT, ModelColumn
from formula_repl.models.tables.table import ModelTable, Star
from formula_repl.printing.tables.formats import html_page, markdown
from formula_repl.printing.tables.layouts.stargazer import formats
from formula_repl.printing.tables.layouts.stargazer.look import JOURNALS, Journal, Line, Look
from formula_repl.printing.tables.layouts.stargazer.measures import (
    MEASURES,
    OTHER_CODES,
    measure_rows,
)
from formula_repl.printing.tables.layouts.stargazer.models import Wording, model_lines
from formula_repl.runtime.builtins.converters import Dot, Dots
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.core import NULL, Value, Vector, strings
from formula_repl.values.frame import is_frame
from formula_repl.values.record import wrap

_OPTIONS = option_names(Shared, Numbers, ForModels, ForData, Look)
_WRITERS: dict[str, Callable[[Sequence[Line], Look], list[str]]] = {
    "text": formats.text,
    "latex": formats.latex,
    "html": formats.html,
    "markdown": lambda lines, look: ["", *markdown(formats.as_grid(lines, look))],
}
_ENDINGS = {".tex": "latex", ".txt": "text", ".htm": "html", ".html": "html", ".md": "markdown"}


@builtin("stargazer")
def stargazer(context: Context, dots: Dots) -> Invisible:
    """Set fits side by side, summarise a data frame, or show a matrix.

    `type` is "latex", "text", "html" or "markdown", and `out` names files to write. `se`, `p`,
    `coef` and `ci.custom` take a list with numbers for each fit; stars follow the errors shown.
    `keep`, `omit` and `order` choose rows, `keep.stat` and `omit.stat` the measures, and
    `covariate.labels`, `dep.var.labels`, `column.labels`, `add.lines`, `title` and `notes` give
    the words. It also takes `style`, `ci`, `report`, `digits`, `star.cutoffs`, `single.row`,
    `no.space`, `apply.coef`, and for data `summary`, `summary.stat` and `flip`.

    > capture.output(stargazer(cars, type = "text", summary.stat = c("n", "mean")))[5:6]
    [1] "speed     50 15.400" "dist      50 42.980"
    """
    dots = Dots([_lowered(dot) if dot.name in ("type", "style") else dot for dot in dots])
    shared = settings_of(context, Shared, dots)
    if shared.style not in JOURNALS:
        raise RxError(f"'style' of stargazer() must be one of {listing(JOURNALS, 20)}")
    fits, sheets = _objects(context, dots)
    journal, data = JOURNALS[shared.style], settings_of(context, ForData, dots)
    tables = []
    if fits:
        look = _look(context, dots, journal.look, 0)
        tables.append((_model_lines(context, fits, dots, journal, look), look))
    for sheet, summarises in zip(sheets, cycle(data.summary or [True])):
        look = _look(context, dots, {**journal.look, "notes_align": "l"}, len(tables))
        tables.append((lines_of_data(context, sheet, summarises, shared, data, look), look))

    def written(format: str) -> list[str]:
        return [text for table in tables for text in _WRITERS[format](*table)]

    for name in shared.out:
        format = _ENDINGS.get(PurePath(name).suffix.lower(), shared.type)
        save(name, _as_document(written(format), format, shared.out_header))
    printed = [_WRITERS[shared.type](*table) for table in tables]
    for texts, table in zip(printed, tables, strict=True):
        show(context, texts, formats.as_grid(*table), is_html=shared.type == "html")
    return Invisible(strings(chain(*printed)))


def _lowered(dot: Dot) -> Dot:
    return Dot(dot.name, strings(text.lower() for text in text_items(dot.value)))


def _as_document(lines: list[str], format: str, is_whole: bool) -> list[str]:
    if format == "latex" and is_whole:
        opening = [r"\documentclass{article}", r"\usepackage{dcolumn,rotating,float}"]
        return [*opening, r"\begin{document}", *lines, r"\end{document}"]
    # With no stated encoding, a browser or Word would garble accents.
    needs_head = is_whole or not all(line.isascii() for line in lines)
    return html_page(lines) if format == "html" and needs_head else lines


def _objects(context: Context, dots: Dots) -> tuple[list[Listed], list[Vector]]:
    """The fits, each under the code that gave it, and the data."""
    fits, sheets = list[Listed](), list[Vector]()
    codes = [deparse(node) for name, node in context.node.args if name not in _OPTIONS]
    for (name, given), code in zip(
        other_than(dots, _OPTIONS), chain(codes, repeat("")), strict=False
    ):
        for each in flattened(given, code):
            value = each.value
            is_cells = isinstance(value, Vector) and value.kind != "list"
            if name and (value is NULL or (is_cells and not as_vector(value).dim)):
                raise unknown_option(context, name, _OPTIONS)
            if is_frame(value) or (is_cells and not value.inherits("coeftest")):
                sheets.append(as_vector(value))
            elif value is not NULL:
                fits.append(each)
    if not (fits or sheets):
        raise RxError("stargazer() needs fitted models, a data frame or a matrix")
    return fits, sheets


def _look(context: Context, dots: Dots, defaults: dict[str, object], place: int) -> Look:
    given: dict[str, Value] = {n.replace("_", "."): wrap(v) for n, v in defaults.items()}  # type: ignore[arg-type]
    given |= {name: value for name, value in dots.named.items() if value is not NULL}
    for name in given.keys() & {"title", "label"}:
        texts = text_items(given[name]) or [""]
        given[name] = wrap(texts[min(place, len(texts) - 1)])
    if keeps_digits := "digits" in given and bool(as_vector(given["digits"]).missing().any()):
        del given["digits"]
    look = settings_of(context, Look, Dots([Dot(*pair) for pair in given.items()]))
    if not (0 <= (look.digits or 0) <= 20 and 0 <= look.digits_extra <= 20):
        raise RxError("'digits' and 'digits.extra' of stargazer() must be from 0 to 20")
    if not set(look.report) <= set("vc*stp"):
        raise RxError("'report' of stargazer() must be made of v, c, s, t, p and *")
    return replace(look, digits=None) if keeps_digits else look


def _stars(options: ForModels, journal: Journal) -> list[Star]:
    cutoffs = journal.cutoffs if options.star_cutoffs is None else options.star_cutoffs.tolist()
    marks = options.star_char or ["*"]
    each = (
        Star(marks[at] if at < len(marks) else marks[0] * (at + 1), cutoff)
        for at, cutoff in enumerate(cutoffs)
    )
    return [star for star in each if not math.isnan(star.below)]


def _model_lines(
    context: Context, fits: list[Listed], dots: Dots, journal: Journal, look: Look
) -> list[Line]:
    shared, options = settings_of(context, Shared, dots), settings_of(context, ForModels, dots)
    numbers = settings_of(context, Numbers, dots)
    columns, intervals, added = list[ModelColumn](), list[bool](), list[Sequence[str]]()
    for place, (fit, is_interval) in enumerate(zip(fits, cycle(options.ci))):
        column = with_given_numbers(context, column_of(context, fit), place, numbers)
        column = column if options.ord_intercepts else column.without("threshold")
        parts = column.with_smooths_summed_up().by_outcome()
        columns += parts
        intervals += [is_interval] * len(parts)
        # As in R, fit$AIC <- AIC(fit) brings that row to any fit.
        names = as_vector(fit.value).names or ()
        added += [[name.lower() for name in ("AIC", "BIC") if name in names]] * len(parts)
    table = ModelTable.of(columns, _stars(options, journal)).interleaved()
    at_top = options.intercept_top or not options.intercept_bottom
    every = sorted(table.terms, key=lambda term: (term == INTERCEPT) != at_top)
    terms = arranged(every, shared)
    labels = {terms[at]: text for at, text in given_labels(shared, len(terms)).items()}
    extra_rows = [texts_of(context, as_vector(row)) for row in options.add_lines]
    table = replace(table, terms=terms, labels=labels, extra_rows=extra_rows)
    spans = [] if options.column_separate is None else options.column_separate.tolist()
    if min(spans, default=1) < 1:
        raise RxError("'column.separate' of stargazer() must be positive")
    wording = Wording(
        options.dep_var_labels,
        [*zip(options.column_labels, chain(spans, repeat(1)), strict=False)],
        [column.title for column in columns],
        intervals,
        [*_omitted_rows(columns, shared, options)],
        [*measure_rows(table, look, _codes(shared, options), journal.titles, added)],
        shared.notes,
    )
    return model_lines(table, look, wording)


def _omitted_rows(
    columns: list[ModelColumn], shared: Shared, options: ForModels
) -> Iterator[list[str]]:
    patterns = text_items(shared.omit or NULL) if options.omit_labels else []
    if len(patterns) != len(options.omit_labels) or len(options.omit_yes_no) != 2:
        raise RxError("'omit.labels' needs a label for each of 'omit', and 'omit.yes.no' two words")
    yes, no = options.omit_yes_no
    for pattern, title in zip(patterns, options.omit_labels, strict=True):
        fits = matcher([pattern], perl=shared.perl)
        yield [title, *(yes if any(map(fits, column.entries)) else no for column in columns)]


def _codes(shared: Shared, options: ForModels) -> set[str]:
    kept = None if options.keep_stat is None else {code.lower() for code in options.keep_stat}
    omitted = {code.lower() for code in options.omit_stat}
    if unknown := ((kept or set()) | omitted) - {*MEASURES, *OTHER_CODES}:
        raise RxError(f"'{min(unknown)}' names no measure", hint=f"Use {listing(MEASURES, 20)}.")
    if kept is None or "all" in kept:
        kept = set(MEASURES) - (set() if "all" in shared.style else {"res.dev", "null.dev"})
    return set() if "all" in omitted else kept - omitted
