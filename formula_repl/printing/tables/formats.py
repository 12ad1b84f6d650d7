"""A `Grid` as text, Markdown, LaTeX or HTML."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle

from formula_repl.printing.layout import Side, display_width, pad
from formula_repl.printing.tables.grid import Cell, Grid, Row, placed
from formula_repl.printing.tables.markup import (
    HTML,
    LATEX,
    MARKDOWN,
    PLAIN,
    Dialect,
    html_text,
    written,
)

_ALIGNMENTS = {"left": "left", "centre": "center", "right": "right"}


def column_widths(rows: Iterable[Row], count: int, gap: int, dialect: Dialect = PLAIN) -> list[int]:
    """A cell that spans widens its columns in turn, passing over one as wide as the one before.

    `gap` is the room that it gains between each two.
    """
    widths = [0] * count
    cells = [(place, each) for row in rows for place, each in placed(row)]
    for place, each in sorted(cells, key=lambda pair: pair[1].span > 1):
        spanned = range(place, place + each.span)
        room = sum(widths[at] for at in spanned) + gap * (each.span - 1)
        lacking = display_width(written(each.runs, dialect)) - room
        turns = (at for at in cycle(spanned) if at == place or widths[at] < widths[at - 1])
        for _, at in zip(range(lacking), turns, strict=False):
            widths[at] += 1
    return widths


def spanned_width(widths: Sequence[int], place: int, each: Cell, gap: int) -> int:
    return sum(widths[place : place + each.span]) + gap * (each.span - 1)


def ruled_text(grid: Grid) -> list[str]:
    """For the terminal: columns set apart by spaces, and a rule between sections."""
    widths = column_widths([*grid.head, *grid.body], grid.width, 2)
    rule = "-" * (sum(widths) + 2 * (grid.width - 1))

    def line(row: Row) -> str:
        texts = (
            pad(written(c.runs, PLAIN), spanned_width(widths, at, c, 2), grid.side(at))
            for at, c in placed(row)
        )
        return "  ".join(texts).rstrip()

    lines = [written(grid.caption, PLAIN)] if grid.caption else []
    for section in filter(None, (grid.head, *grid.sections)):
        lines += [rule, *map(line, section)]
    return [*lines, rule, *(written(note, PLAIN) for note in grid.notes)]


def _unspanned(row: Row, dialect: Dialect) -> list[str]:
    return [text for c in row for text in (written(c.runs, dialect), *[""] * (c.span - 1))]


def boxed_text(grid: Grid, dialect: Dialect = PLAIN) -> list[str]:
    """Every cell in a box, which is also a grid table of Pandoc's Markdown."""
    from tabulate import tabulate

    rows = [_unspanned(row, dialect) for row in (*grid.head, *grid.body)]
    lines = tabulate(rows, tablefmt="grid", disable_numparse=True).split("\n")
    double, room = lines[0].replace("-", "="), len(lines[0]) - 4
    lines[2 * len(grid.head)] = double
    for note in grid.notes:
        wrapped = textwrap.wrap(written(note, dialect), room)
        lines[-1:] = [double, *(f"| {pad(text, room, 'left')} |" for text in wrapped), double]
    return [*lines, *([f"Table: {written(grid.caption, dialect)}"] if grid.caption else [])]


def markdown(grid: Grid) -> list[str]:
    """A pipe table. It has one row of headers, so any others come first in its body."""
    from tabulate import tabulate

    head = grid.head or [[Cell()] * grid.width]
    first, *rows = (_unspanned(row, MARKDOWN) for row in (*head, *grid.body))
    sides = [_ALIGNMENTS[grid.side(place)] for place in range(grid.width)] if rows else None
    table = tabulate(rows, first, tablefmt="pipe", disable_numparse=True, colalign=sides)
    caption = [f"Table: {written(grid.caption, MARKDOWN)}", ""] if grid.caption else []
    notes = [line for note in grid.notes for line in ("", written(note, _MARKDOWN_NOTE))]
    return [*caption, *table.split("\n"), *notes]


# At the start of a line, a star or a plus would open a list.
_MARKDOWN_NOTE: Dialect = {
    **MARKDOWN,
    "stars": lambda marks: MARKDOWN["stars"](marks).replace("*", r"\*").replace("+", r"\+"),
}


def latex_cell(each: Cell, side: Side = "centre", dialect: Dialect = LATEX) -> str:
    text = written(each.runs, dialect)
    return text if each.span == 1 else rf"\multicolumn{{{each.span}}}{{{side[0]}}}{{{text}}}"


def latex_tabular(grid: Grid) -> list[str]:
    """It needs the booktabs package."""

    def lines_of(row: Row) -> Iterator[str]:
        yield " & ".join(latex_cell(each, grid.side(at)) for at, each in placed(row)) + r" \\"
        if rules := [(at + 1, at + each.span) for at, each in placed(row) if each.is_underlined]:
            yield " ".join(rf"\cmidrule(lr){{{first}-{last}}}" for first, last in rules)

    sides = "".join(grid.side(place)[0] for place in range(grid.width))
    lines = [rf"\begin{{tabular}}{{{sides}}}"]
    for number, section in enumerate(filter(None, (grid.head, *grid.sections))):
        lines.append(r"\midrule" if number else r"\toprule")
        lines += [line for row in section for line in lines_of(row)]
    notes = (
        rf"\multicolumn{{{grid.width}}}{{l}}{{\footnotesize {written(note, LATEX)}}} \\"
        for note in grid.notes
    )
    return [*lines, r"\bottomrule", *notes, r"\end{tabular}"]


def latex(grid: Grid, label: str = "") -> list[str]:
    caption = [rf"\caption{{{written(grid.caption, LATEX)}}}"] if grid.caption else []
    caption += [rf"\label{{{label}}}"] * bool(label)
    return [r"\begin{table}", r"\centering", *caption, *latex_tabular(grid), r"\end{table}"]


def html(grid: Grid) -> list[str]:
    """The styles are inline, so that it looks alike in a report, a notebook and a file."""

    def cell_html(place: int, each: Cell, scope: str, rule: str) -> str:
        tag = "th" if scope else "td"
        attributes = f' scope="{scope}"' * bool(scope) + f' colspan="{each.span}"' * (each.span > 1)
        style = f"{_CELL_STYLE}text-align:{_ALIGNMENTS[grid.side(place)]};{rule}"
        style += "white-space:nowrap;" * (not scope)
        style += "border-bottom:1px solid;" * each.is_underlined
        return f'<{tag}{attributes} style="{style}">{written(each.runs, HTML)}</{tag}>'

    def rows_html(rows: Sequence[Row], is_head: bool, is_last: bool) -> Iterator[str]:
        for number, row in enumerate(rows, 1):
            rule = f"border-bottom:{1 + is_last}px solid;" if number == len(rows) else ""
            cells = (
                cell_html(at, each, "col" if is_head else "" if at else "row", rule)
                for at, each in placed(row)
            )
            yield f"{_ROW}{''.join(cells)}</tr>"

    lines = [_TABLE]
    if grid.caption:
        lines.append(f'<caption style="caption-side:top">{written(grid.caption, HTML)}</caption>')
    if grid.head:
        lines += ["<thead>", *rows_html(grid.head, True, False), "</thead>"]
    for number, section in enumerate(sections := grid.filled_sections, 1):
        lines += ["<tbody>", *rows_html(section, False, number == len(sections)), "</tbody>"]
    if grid.notes:
        opening = f'{_ROW}<td colspan="{grid.width}" style="{_NOTE_STYLE}">'
        notes = (f"{opening}{written(note, HTML)}</td></tr>" for note in grid.notes)
        lines += ["<tfoot>", *notes, "</tfoot>"]
    return [*lines, "</table>"]


def html_page(lines: Sequence[str], title: str = "Table") -> list[str]:
    head = f'<head><meta charset="utf-8"><title>{html_text(title)}</title></head>'
    return ["<!DOCTYPE html>", "<html>", head, "<body>", *lines, "</body>", "</html>"]


# The last two classes keep a notebook from reading a name with dollar signs as mathematics.
_TABLE = (
    '<table class="rx-models tex2jax_ignore mathjax_ignore"'
    ' style="border-collapse:collapse;border-top:2px solid;margin:0 auto">'
)
_ROW = '<tr style="border:0;background:none">'
_CELL_STYLE = "border:0;padding:0.12em 0.6em;font-weight:normal;"
_NOTE_STYLE = "border:0;padding:0.12em 0.8em;text-align:left;font-size:0.85em"
