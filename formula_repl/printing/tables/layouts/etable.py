"""fixest's layout: fits side by side, with their fixed effects and their kinds of error."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from formula_repl.digits import format_number
from formula_repl.models.tables.column import INTERCEPT, Entry, ModelColumn
from formula_repl.models.tables.table import ModelTable, Star
from formula_repl.printing.layout import pad_all, widest
from formula_repl.printing.tables.grid import (
    Cell,
    Grid,
    Row,
    Run,
    cell,
    decimals,
    label,
    labelled_row,
    merged,
)
from formula_repl.printing.tables.markup import PLAIN, written

_LEAST_TITLE = 15


class Rounding(NamedTuple):
    """So many decimals, or so many figures of a number above 1."""

    digits: int
    is_decimals: bool = False

    def text(self, number: float) -> str:
        size = abs(number)
        if self.is_decimals or not math.isfinite(number):
            return decimals(number, self.digits, ",")
        if 0 < size < 10.0**-self.digits:
            return re.sub(r"\.?0*e-0?", "e-", f"{number:.2e}")
        whole = len(str(int(float(f"{size:.{max(self.digits, 1)}g}")))) if size >= 1 else 0
        return decimals(number, max(self.digits - whole, 1), ",")


@dataclass(frozen=True)
class EtableLook:
    rounding: Rounding
    beside: Literal["se", "tstat", "confint", "pvalue"]
    is_below: bool
    # The author's names for variables.
    names: Mapping[str, str]
    shows_response: bool = True

    def name(self, variable: str) -> Run:
        return label(self.names[variable]) if variable in self.names else Run(variable)


class Foot(NamedTuple):
    """Each row is a title, and a text for each column."""

    headers: Sequence[Sequence[str]]
    families: Sequence[str]
    measures: Sequence[Sequence[str]]


def term_cell(term: str, look: EtableLook, times: str) -> Cell:
    if term in look.names or term == INTERCEPT:
        return cell(look.name(term) if term in look.names else "Constant")
    runs: list[str | Run] = []
    parts = re.split(r"(?<!:):(?!:)", term.removeprefix("fit_"))
    # What an `i()` multiplies comes first.
    if len(parts) > 1 and "::" in parts[-2] and "::" not in parts[-1]:
        parts.insert(0, parts.pop())
    for part in parts:
        if part not in look.names and (power := re.fullmatch(r"I\(([\w.]+)\^([23])\)", part)):
            runs += [f" {times} ", look.name(power[1]), " square" if power[2] == "2" else " cube"]
            continue
        variable, mark, level = part.partition("::")
        runs += [
            f" {times} ",
            *(
                [look.name(part)]
                if part in look.names
                else [look.name(variable), f" = {level}" * bool(mark)]
            ),
        ]
    return cell(*runs[1:])


def _spread(entry: Entry, look: EtableLook) -> str:
    if look.beside == "confint":
        return f"[{look.rounding.text(entry.low)}; {look.rounding.text(entry.high)}]"
    number = {"se": entry.error, "tstat": entry.statistic, "pvalue": entry.p_value}[look.beside]
    return "" if math.isnan(number) else f"({look.rounding.text(number)})"


def _term_rows(table: ModelTable, look: EtableLook, times: str) -> list[Row]:
    rows = []
    for term in table.terms:
        tops, bottoms = [term_cell(term, look, times)], [Cell()]
        for entry in table.row(term):
            estimate, marks, spread = (
                (
                    look.rounding.text(entry.estimate),
                    table.stars_for(entry.p_value),
                    _spread(entry, look),
                )
                if entry
                else ("", "", "")
            )
            beside = "" if look.is_below or not entry else f" {spread}"
            tops.append(cell(Run(estimate, "number"), Run(marks, "stars"), Run(beside, "number")))
            bottoms.append(cell(Run(spread, "number")))
        rows += [tops, bottoms] if look.is_below else [tops]
    return rows


def _response_cell(column: ModelColumn, look: EtableLook) -> Cell:
    is_named = column.response in look.names
    return cell(look.name(column.response if is_named else column.response.replace(" ", "")))


def _effect_rows(table: ModelTable, look: EtableLook, no: str, *, of_slopes: bool) -> list[Row]:
    effects = [column.fit.absorbed_effects if column.fit else {} for column in table.columns]
    names = dict.fromkeys(name for own in effects for name in own if (" (" in name) == of_slopes)
    return [
        [
            cell(look.name(name) if name in look.names else name.replace("^", "-")),
            *(cell("Yes" if name in own else no) for own in effects),
        ]
        for name in names
    ]


def _error_kinds(table: ModelTable) -> list[str]:
    return [c.error_kind or (c.fit and c.fit.error_kind) or "IID" for c in table.columns]


def _short_kind(kind: str, room: int) -> str:
    if kind == "Heteroskedasticity-robust" and room < len(kind):
        return kind[: min(max(room - 6, 6), 17)] + ".-rob."
    return re.sub(r"^Clustered \((.*)\)$", r"by: \1", kind)


def _on_points(texts: list[str]) -> list[str]:
    halves = [text.partition(".") for text in texts]
    before, after = pad_all([h[0] for h in halves]), pad_all([h[1] + h[2] for h in halves], "left")
    return [*map(str.__add__, before, after)]


def fitted_title(title: str, texts: Sequence[str]) -> str:
    """A long title is cut to its column, but keeps the number of a fit among several."""
    room = max(widest(texts), _LEAST_TITLE)
    number = title.rpartition(".")[2]
    ending = ".." + (number if number.isdigit() else "")
    return title if len(title) <= room else title[: room - len(ending)] + ending


def console_columns(table: ModelTable, look: EtableLook, foot: Foot) -> list[list[str]]:
    """The titles of the rows, and then each fit's texts. A rule is as wide as its column."""
    count = len(table.columns)

    def texts(rows: Sequence[Row]) -> list[list[str]]:
        return [[written(each.runs, PLAIN) for each in row] for row in rows]

    top = texts([labelled_row(row, count + 1) for row in foot.headers])
    if look.shows_response:
        top += texts([[cell("Dependent Var.:"), *(_response_cell(c, look) for c in table.columns)]])
    terms = texts(_term_rows(table, look, "x"))
    if look.is_below and terms:
        titles, *numbers = map(list, zip(*terms, strict=True))
        terms = [*map(list, zip(titles, *map(_on_points, numbers), strict=True))]
    rows = [*top, *[[" "] * (count + 1)] * bool(top), *terms]
    rows += texts([labelled_row(row, count + 1) for row in table.extra_rows])
    headings = [[title, *[""] * count] for title in ("Fixed-Effects:", "Varying Slopes:")]
    for heading, of_slopes in zip(headings, (False, True), strict=True):
        if effects := texts(_effect_rows(table, look, "No", of_slopes=of_slopes)):
            rows += [heading, *effects]
    subject = "S.E." if look.beside == "se" else "VCOV"
    is_clustered = all(kind.startswith("Clustered") for kind in _error_kinds(table))
    kinds = [subject + (": Clustered" if is_clustered else " type"), *[""] * count]
    line = [""] * (count + 1)
    rows += [line, *[["Family", *foot.families]] * (len(set(foot.families)) > 1), kinds]
    rows += [[title, *(text or "--" for text in own)] for title, *own in foot.measures]
    for place, kind in enumerate(["", *_error_kinds(table)]):
        title = table.columns[place - 1].title if place else ""
        room = widest([title[:_LEAST_TITLE], *(row[place] for row in rows)])
        if place:
            kinds[place] = _short_kind(kind, room)
            room = max(room, len(kinds[place]))
            for heading in headings:
                heading[place] = "-" * room
        line[place] = "_" * room
    return [*map(list, zip(*rows, strict=True))]


def legend(stars: Sequence[Star]) -> str:
    ordered = sorted(stars, key=lambda star: star.below)
    return (
        "Signif. codes: 0 "
        + "".join(f"'{m}' {format_number(b, scipen=9)} " for m, b in ordered)
        + "' ' 1"
    )


def paper_grid(
    table: ModelTable, look: EtableLook, foot: Foot, title: str, notes: Sequence[str]
) -> Grid:
    count = len(table.columns)

    def section(heading: str, rows: list[Row]) -> list[Row]:
        return [[cell(Run(heading, "em")), *[Cell()] * count], *rows] if rows else []

    responses = merged(_response_cell(column, look) for column in table.columns)
    head = [
        [cell(f"Dependent Variable{'s' * (len(responses) > 1)}:"), *responses]
    ] * look.shows_response
    head += [
        [first, *merged(rest)]
        for first, *rest in (labelled_row(r, count + 1) for r in foot.headers)
    ]
    head.append([cell("Model:"), *(cell(f"({at + 1})") for at in range(count))])
    head += [[Cell(), *map(cell, foot.families)]] * (len(set(foot.families)) > 1)
    terms = [
        *_term_rows(table, look, "×"),
        *(labelled_row(row, count + 1) for row in table.extra_rows),
    ]
    measures = [
        [
            cell(*((name[:-1], Run("2", "sup")) if name.endswith("R2") else (name,))),
            *(cell(Run(text, "number")) for text in own),
        ]
        for name, *own in foot.measures
    ]
    kinds, lines = _error_kinds(table), []
    if len(set(kinds)) > 1:
        measures.insert(0, [cell("Standard-Errors"), *map(cell, kinds)])
    else:
        shown = {
            "se": "standard-errors",
            "tstat": "co-variance matrix, t-stats",
            "pvalue": "co-variance matrix, p-values",
        }
        lines.append(
            f"{kinds[0]} {shown[look.beside]} in parentheses"
            if look.beside in shown
            else f"{kinds[0]} co-variance matrix, intervals in brackets"
        )
    if table.stars:
        ordered = sorted(table.stars, key=lambda star: star.below)
        lines.append("Signif. Codes: " + ", ".join(f"{mark}: {below:g}" for mark, below in ordered))
    sections = [
        section("Variables", terms),
        section("Fixed-effects", _effect_rows(table, look, "", of_slopes=False)),
        section("Varying Slopes", _effect_rows(table, look, "", of_slopes=True)),
        section("Fit statistics", measures),
    ]
    every_note = [*((Run(text, "em"),) for text in lines), *((label(note),) for note in notes)]
    return Grid(head, sections, every_note, cell(label(title)).runs)
