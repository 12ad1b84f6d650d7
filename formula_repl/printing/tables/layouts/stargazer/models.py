"""The lines of stargazer's table of models.

`table_layout` has a letter for each part: l the caption, d the responses, m the kinds of model, c
the columns' labels, # their numbers, b their objects, t the coefficients, o what is omitted, a the
author's rows, s the measures, n the notes, and - and = for rules.
"""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from formula_repl.digits import format_number
from formula_repl.errors import RxError
from formula_repl.models.tables.column import INTERCEPT, Entry
from formula_repl.models.tables.table import ModelTable
from formula_repl.printing.tables.grid import Cell, Row, Run, cell, label, labelled_row, merged
from formula_repl.printing.tables.layouts.stargazer.look import Line, Look
from formula_repl.printing.tables.layouts.stargazer.measures import model_name
from formula_repl.syntax.deparse import deparse


class Wording(NamedTuple):
    """What goes round the coefficients."""

    response_labels: Sequence[str]
    # Each with the number of columns that it spans.
    column_labels: Sequence[tuple[str, int]]
    object_names: Sequence[str]
    # For each column, is an interval shown in place of the error?
    intervals: Sequence[bool]
    omitted_rows: Sequence[Sequence[str]]
    measure_rows: Sequence[Row]
    notes: Sequence[str]


def model_lines(table: ModelTable, look: Look, wording: Wording) -> list[Line]:
    count = len(table.columns)
    numbered = count > 1 if look.model_numbers is None else look.model_numbers
    numbers = [cell(look.numbering.format(at + 1)) for at in range(count)]
    caption = cell(_slanted(look.dep_var_caption), span=count, is_underlined=True)
    parts = {
        "=": [Line("double")],
        "-": [Line("rule")],
        "l": [Line("caption", [Cell(), caption])] if look.dep_var_caption else [],
        "d": [*_response_lines(table, look, wording.response_labels)],
        "m": [*_model_name_lines(table, look)],
        "c": [*_column_label_lines(wording.column_labels, count)],
        "#": [Line("numbers", [Cell(), *numbers])] if numbered else [],
        "b": [Line("numbers", [Cell(), *map(cell, wording.object_names)])] * look.object_names,
        "t": [line for term in table.terms for line in _term_lines(table, term, look, wording)],
        "o": [Line("plain", labelled_row(row, count + 1)) for row in wording.omitted_rows],
        "a": [Line("plain", labelled_row(row, count + 1)) for row in table.extra_rows],
        "s": [Line("plain", row) for row in wording.measure_rows],
        "n": [*_note_lines(table, look, wording.notes)],
    }
    layout = look.table_layout.replace("!", "")
    if unknown := set(layout + look.omit_table_layout) - {*parts, "!"}:
        raise RxError(f"'{min(unknown)}' names no part of a table's layout")
    lines: list[Line] = []
    for letter in layout:
        if letter not in look.omit_table_layout:
            if letter in "-=" and lines[-1:] == parts["-"]:
                # Nothing came after the last rule, which gives way.
                lines[-1:] = parts["="] * (letter == "=")
            lines += parts[letter]
    return lines


def _slanted(text: str) -> Run:
    return Run(text, "em") if text in ("Dependent variable:", "Note:", "Notes:") else label(text)


def _response_lines(table: ModelTable, look: Look, labels: Sequence[str]) -> Iterator[Line]:
    # Survival times go by the name of their first variable.
    names = (re.sub(r"^Surv\((\w[\w.$]*),.*", r"\1", column.response) for column in table.columns)
    cells = [cell(_name_run(table, name)) for name in names]
    cells = merged(cells) if look.multicolumn else cells
    for place, text in enumerate(labels[: len(cells)]):
        cells[place] = cell(label(text), span=cells[place].span)
    if look.dep_var_labels_include:
        yield Line("header", [Cell(), *cells])


def _model_name_lines(table: ModelTable, look: Look) -> Iterator[Line]:
    names = [model_name(column) for column in table.columns]
    if not (len(set(names)) > 1 if look.model_names is None else look.model_names):
        return
    keys = [
        (name, column.response if look.multicolumn else at)
        for at, (name, column) in enumerate(zip(names, table.columns, strict=True))
    ]
    spans = [(name, len([*same])) for (name, _), same in groupby(keys)]
    yield Line("header", [Cell(), *(Cell((Run(name[0], "em"),), span) for name, span in spans)])
    if any(second for _, second in names):
        yield Line("subheader", [Cell(), *(Cell((Run(n[1], "em"),), span) for n, span in spans)])


def _column_label_lines(labels: Sequence[tuple[str, int]], count: int) -> Iterator[Line]:
    cells, left = [], count
    for text, span in labels:
        if left:
            cells.append(cell(label(text), span=min(span, left)))
            left -= cells[-1].span
    if cells:
        yield Line("subheader", [Cell(), *cells, *[Cell()] * left])


def _name_run(table: ModelTable, name: str) -> Run:
    """Without the name of the data, where a formula has d$x."""
    if "$" in name:
        formulas = (deparse(column.fit.formula.node) for column in table.columns if column.fit)
        for source in set(re.findall(r"[\w.]+\$", " ".join(formulas))):
            name = re.sub(rf"(?<![\w.]){re.escape(source)}", "", name)
    return Run("Constant" if name == INTERCEPT else name.replace("`", ""), "name")


def _term_lines(table: ModelTable, term: str, look: Look, wording: Wording) -> Iterator[Line]:
    # A star goes with the letter before it. On a single row, so does the error.
    report = look.report.replace("v", "")
    groups = re.findall(r"c\*?s\*?|.\*?" if look.single_row else r".\*?", report)
    name = label(table.labels[term]) if term in table.labels else _name_run(table, term)
    for number, letters in enumerate(groups):
        cells = [
            cell(*_reported(table, entry, letters, look, is_interval)) if entry else Cell()
            for entry, is_interval in zip(table.row(term), wording.intervals, strict=True)
        ]
        is_named = number == 0 and "v" in look.report
        yield Line("estimate", [cell(name) if is_named else Cell(), *cells])
    if not (look.no_space or look.single_row):
        yield Line("gap", [Cell()] * (len(table.columns) + 1))


def _reported(
    table: ModelTable, entry: Entry, letters: str, look: Look, is_interval: bool
) -> Iterator[str | Run]:
    for place, letter in enumerate(letters):
        if letter == "*":
            yield Run(table.stars_for(entry.p_value), "stars")
        elif letter == "c":
            yield look.figure(entry.estimate)
        elif letter == "s" and not math.isnan(entry.low if is_interval else entry.error):
            numbers = (entry.low, entry.high) if is_interval else (entry.error,)
            text = look.ci_separator.join(map(look.number, numbers))
            yield Run(f"{' ' * bool(place)}({text})", "number")
        elif letter == "t" and not math.isnan(entry.statistic):
            yield from ("t = ", look.figure(entry.statistic))
        elif letter == "p" and not math.isnan(entry.p_value):
            yield f"p = {look.number(entry.p_value, rounds_up=True)}"


def _star_notes(table: ModelTable, look: Look) -> list[list[Run]]:
    stars = sorted(table.stars, key=lambda star: star.below, reverse=look.sentence != "falling")
    if look.sentence == "percent":
        return [
            [Run(mark, "stars"), Run(f"Significant at the {100 * below:g} percent level.")]
            for mark, below in reversed(stars)
        ]
    runs = []
    for mark, below in stars:
        cutoff = format_number(below, scipen=100).replace(".", look.decimal_mark)
        text = f"p<{cutoff}" if look.sentence == "tight" else f"p < {cutoff.removeprefix('0')}"
        runs += [Run("; "), Run(mark, "stars"), Run(text, "number")]
    return [runs[1:]] if runs else []


def _note_lines(table: ModelTable, look: Look, own: Sequence[str]) -> Iterator[Line]:
    explains = look.notes_append or not own
    notes = [*(_star_notes(table, look) if explains else []), *([label(note)] for note in own)]
    count = len(table.columns)
    for number, runs in enumerate(notes):
        if not look.notes_label:
            yield Line("note", [cell(*runs, span=count + 1)])
        else:
            title = Cell() if number else cell(_slanted(look.notes_label))
            yield Line("note", [title, cell(*runs, span=count)])
