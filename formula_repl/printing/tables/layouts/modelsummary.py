"""modelsummary's layout, which is also the plain one for Python."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from formula_repl.digits import format_number
from formula_repl.errors import RxError, listing
from formula_repl.models.random_effects import Component
from formula_repl.models.tables.column import Entry, ModelColumn
from formula_repl.models.tables.table import ModelTable, Star
from formula_repl.printing.tables.grid import Cell, Grid, Rich, Row, Run, cell, decimals, label

USUAL_STARS = Star("+", 0.1), Star("*", 0.05), Star("**", 0.01), Star("***", 0.001)
_FIELDS = {
    "estimate": "estimate",
    "std.error": "error",
    "statistic": "statistic",
    "p.value": "p_value",
    "df": "df",
    "conf.low": "low",
    "conf.high": "high",
}


class Measure(NamedTuple):
    code: str
    title: str
    digits: int = 3


MEASURES = (
    Measure("nobs", "Num.Obs.", 0),
    Measure("r.squared", "R2"),
    Measure("adj.r.squared", "R2 Adj."),
    Measure("r2.marginal", "R2 Marg."),
    Measure("r2.conditional", "R2 Cond."),
    Measure("r2.within", "R2 Within"),
    Measure("r2.within.adjusted", "R2 Within Adj."),
    Measure("pseudo.r.squared", "R2 Pseudo"),
    Measure("aic", "AIC", 1),
    Measure("bic", "BIC", 1),
    Measure("icc", "ICC", 1),
    Measure("logLik", "Log.Lik."),
    Measure("F", "F"),
    Measure("rmse", "RMSE", 2),
    Measure("vcov.type", "Std.Errors"),
)
_BROOM_NAMES = {
    "aic": "AIC",
    "bic": "BIC",
    "r2": "r.squared",
    "r2.within": "within.r.squared",
    "r2.within.adjusted": "adj.within.r.squared",
}
# The classes of fit that a measure is given for, where that is not all that have it.
_ONLY_FOR = {
    "logLik": {"gam": False, "lm": True, "nls": True},
    "F": {"gam": False, "mlm": False, "rlm": False, "lm": True},
    "r2.within": {"fixest": True},
    "r2.within.adjusted": {"fixest": True},
}
_NOT_FOR = {
    "r.squared": "coxph",
    "adj.r.squared": "gam",
    "pseudo.r.squared": "fixest",
    "rmse": "nls",
}


@dataclass(frozen=True)
class SummaryLook:
    # A field's name, or a pattern such as "{estimate}{stars}": one for all columns, or one each.
    estimate: Sequence[str] = ("estimate",)
    statistics: Sequence[str] = ("std.error",)
    number: Callable[[float], str] = lambda number: decimals(number, 3)
    # None gives the usual ones, and a row for each absorbed effect.
    measures: Sequence[Measure] | None = None
    omits_measure: Callable[[str], bool] = lambda _: False
    title: str = ""
    notes: Sequence[str] = ()


class SummaryRow(NamedTuple):
    part: str
    term: Run
    statistic: str
    cells: Row


def prepared(table: ModelTable, *, splits_outcomes: bool = True) -> ModelTable:
    """With every column titled, thresholds first, and variance components as further rows."""
    columns = []
    for number, column in enumerate(table.columns, 1):
        title = column.title or f"({number})"
        column = replace(column.with_smooths_summed_up(), title=title)
        thresholds = set(column.names_in("threshold"))
        column = column.at(
            np.argsort([n not in thresholds for n in column.names], kind="stable").tolist()
        )
        if random := column.fit and column.fit.random_effects:
            column = column.followed_by(
                {_component_name(c): (c.value, math.nan, math.nan) for c in random.components}
            )
        if splits_outcomes and column.outcomes:
            columns += [replace(c, title=f"{title} / {c.response}") for c in column.by_outcome()]
        else:
            columns.append(column)
    lined_up = replace(ModelTable.of(columns, table.stars), extra_rows=table.extra_rows)
    terms = sorted(lined_up.terms, key=lambda term: term.startswith(("SD (", "Cor (")))
    return replace(lined_up, terms=terms).without_aliased()


def _component_name(component: Component) -> str:
    group, *names, _, _ = component
    terms = [name.replace("(Intercept)", "Intercept") for name in names if isinstance(name, str)]
    if not terms:
        return "SD (Observations)"
    return f"{'SD' if len(terms) == 1 else 'Cor'} ({'~'.join(terms)} {group})"


def term_run(table: ModelTable, term: str) -> Run:
    if term in table.labels:
        return label(table.labels[term])
    return Run(term.replace("`", "").replace("::", " = ").replace(":", " × "))


def _pattern(statistic: str, *, is_estimate: bool, has_stars: bool = False) -> str:
    if "{" in statistic:
        return statistic
    if statistic == "conf.int":
        return "[{conf.low}, {conf.high}]"
    return f"{{{statistic}}}" + "{stars}" * has_stars if is_estimate else f"({{{statistic}}})"


def _filled(pattern: str, entry: Entry | None, table: ModelTable, look: SummaryLook) -> Cell:
    runs: list[str | Run] = []
    for place, piece in enumerate(re.split(r"\{(.*?)\}", pattern)):
        if place % 2 == 0:
            runs.append(label(piece))
        elif piece != "stars" and piece not in _FIELDS:
            known = listing([*_FIELDS, "conf.int", "stars"], 10)
            raise RxError(f"'{piece}' is not a statistic of a coefficient", hint=f"Use {known}.")
        elif entry is None:
            return Cell()
        elif piece == "stars":
            runs.append(
                Run(
                    replace(table, stars=table.stars or USUAL_STARS).stars_for(entry.p_value),
                    "stars",
                )
            )
        elif math.isnan(number := getattr(entry, _FIELDS[piece])):
            return Cell() if place == 1 else cell(*runs[:2])
        else:
            runs.append(
                Run(_p_text(number, look) if piece == "p.value" else look.number(number), "number")
            )
    return cell(*runs)


def _p_text(p_value: float, look: SummaryLook) -> str:
    zero = look.number(0.0)
    if not re.fullmatch(r"0\.0+", zero) or p_value >= float(least := zero[:-1] + "1"):
        return look.number(p_value)
    return f"<{least}"


def _measure_text(column: ModelColumn, measure: Measure, *, is_asked_for: bool) -> str:
    if measure.code == "vcov.type":
        clusters = column.fit and column.fit.clustered_by
        return column.error_kind or (f"by: {clusters}" if clusters else "")
    classes = _ONLY_FOR.get(measure.code)
    if classes and not is_asked_for and not column.choice_by_class(classes, False):
        return ""
    measures = column.measures
    value = measures[name := _BROOM_NAMES.get(measure.code, measure.code)]
    if math.isnan(value) and name.endswith("r.squared"):
        value = measures[f"pseudo.{name}"]
    if _NOT_FOR.get(measure.code) in column.classes and not is_asked_for:
        return ""
    if measure.code == "r.squared" and math.isnan(value) and measures.family[0] == "gaussian":
        value = 1 - measures["deviance"] / (measures["null.deviance"] or math.nan)
    return decimals(value, measure.digits)


def _measure_rows(table: ModelTable, look: SummaryLook) -> Iterator[tuple[str, list[str]]]:
    # Of a fit that fills several columns, only the first has the measures.
    columns = [
        None if at and column.measures is table.columns[at - 1].measures else column
        for at, column in enumerate(table.columns)
    ]
    is_asked_for = look.measures is not None
    effects = [c.fit.absorbed_effects if c and c.fit else {} for c in columns]
    names = dict.fromkeys(name for own in effects for name in own)
    lists_effects = any("fixest" in column.classes for column in table.columns)
    usual = [*MEASURES, *(Measure(f"FE: {n}", f"FE: {n}") for n in names if lists_effects)]
    for measure in usual if look.measures is None else look.measures:
        if look.omits_measure(measure.title) or look.omits_measure(measure.code):
            continue
        if (name := measure.code.removeprefix("FE: ")) in names:
            yield measure.title, ["X" * (name in own) for own in effects]
        else:
            texts = (
                _measure_text(c, measure, is_asked_for=is_asked_for) if c else "" for c in columns
            )
            yield measure.title, [*texts]


def summary_rows(table: ModelTable, look: SummaryLook) -> list[SummaryRow]:
    rows, count = [], len(table.columns)
    firsts = [_pattern(p, is_estimate=True, has_stars=bool(table.stars)) for p in look.estimate]
    lines = [("estimate", (firsts * count)[:count])]
    lines += [(name, [_pattern(name, is_estimate=False)] * count) for name in look.statistics]
    for term in table.terms:
        for name, patterns in lines:
            pairs = zip(patterns, table.row(term), strict=True)
            cells = [_filled(pattern, entry, table, look) for pattern, entry in pairs]
            rows.append(SummaryRow("estimates", term_run(table, term), name, cells))
    for title, texts in _measure_rows(table, look):
        cells = [
            cell(Run(text, "number" if text[-1:].isdigit() and title != "Std.Errors" else "text"))
            for text in texts
        ]
        rows.append(
            SummaryRow("gof", Run(title) if title.startswith("FE: ") else label(title), "", cells)
        )
    rows = [row for row in rows if any(each.runs for each in row.cells)]
    for title, *texts in table.extra_rows:
        rows.append(SummaryRow("manual", label(title), "", [cell(label(text)) for text in texts]))
    return rows


def star_note(stars: Sequence[Star]) -> Rich:
    runs = [
        run
        for mark, below in sorted(stars, key=lambda star: -star.below)
        for run in (Run(", "), Run(mark, "stars"), Run(f" p < {format_number(below, scipen=9)}"))
    ]
    return tuple(runs[1:])


def summary_grid(
    table: ModelTable, look: SummaryLook | None = None, rows: Sequence[SummaryRow] | None = None
) -> Grid:
    """`table` comes from `prepared`."""
    look = look or SummaryLook()
    rows = summary_rows(table, look) if rows is None else rows
    body = [
        [cell(row.term) if row.statistic in ("", "estimate") else Cell(), *row.cells]
        for row in rows
    ]
    end = max((at for at, row in enumerate(rows, 1) if row.part == "estimates"), default=0)
    head = [Cell(), *(cell(label(column.title)) for column in table.columns)]
    is_marked = any("{stars}" in pattern for pattern in (*look.estimate, *look.statistics))
    notes = [star_note(table.stars)] if table.stars and not is_marked else []
    notes += [(label(note),) for note in look.notes]
    return Grid([head], [body[:end], body[end:]], notes, cell(label(look.title)).runs)
