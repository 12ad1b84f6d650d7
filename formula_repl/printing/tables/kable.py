"""A table in the formats that `kable` writes."""

from collections.abc import Iterator, Sequence
from html import escape

from formula_repl.printing.layout import Column, pad, widest
from formula_repl.printing.tables.html import alignment_style
from formula_repl.printing.tables.table import Table, pipe_rule

_NARROWEST = 3
LATEX_ESCAPES = str.maketrans(
    {mark: "\\" + mark for mark in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
)


def pipe_lines(table: Table, padding: int = 1) -> list[str]:
    columns = [_rewritten(column, "|", "&#124;") for column in table.columns]
    header, *body = _padded_rows(columns, padding)
    rule = [pipe_rule(widest([cell]), c.side) for cell, c in zip(header, columns, strict=True)]
    return [*_caption_lines(table), *(f"|{'|'.join(row)}|" for row in (header, rule, *body))]


def simple_lines(table: Table, padding: int = 1) -> list[str]:
    header, *body = _padded_rows(table.columns, padding)
    rule = ["-" * widest([cell]) for cell in header]
    rows = [header, rule, *body] if table.has_header else [rule, *body, rule]
    # Flush left, a single column would read as a heading.
    indent = " " * (len(table.columns) == 1)
    return [*_caption_lines(table), *(indent + "  ".join(row) for row in rows)]


def html_source(table: Table, attributes: str = "", *, escaped: bool = True) -> str:
    """The HTML that `kable` gives as its value. A page shows `table_html` instead."""

    def text(cell: str) -> str:
        return escape(cell, quote=False).replace('"', "&quot;") if escaped else cell

    def row_lines(tag: str, cells: Sequence[str]) -> Iterator[str]:
        yield "  <tr>"
        for cell, column in zip(cells, table.columns, strict=True):
            yield f"   <{tag} {alignment_style(column.side)}> {text(cell)} </{tag}>"
        yield "  </tr>"

    lines = [f"<table {attributes}>" if attributes else "<table>"]
    if table.caption:
        lines.append(f"<caption>{text(table.caption)}</caption>")
    if table.has_header:
        lines += [" <thead>", *row_lines("th", table.headers), " </thead>"]
    body = (line for row in table.rows for line in row_lines("td", row))
    return "\n".join([*lines, "<tbody>", *body, "</tbody>", "</table>"])


def latex_source(table: Table, *, booktabs: bool, escaped: bool) -> str:
    """A `tabular`, ruled throughout or with booktabs' three rules. A caption makes it a float."""

    def row(cells: Sequence[str]) -> str:
        return " & ".join(c.translate(LATEX_ESCAPES) if escaped else c for c in cells) + r"\\"

    top, middle, bottom = (
        (r"\toprule", r"\midrule", r"\bottomrule") if booktabs else (r"\hline",) * 3
    )
    sides = ("" if booktabs else "|").join(column.side[0] for column in table.columns)
    lines = [rf"\begin{{tabular}}{'[t]' * bool(table.caption)}{{{sides}}}", top]
    if table.has_header:
        lines += [row(table.headers), middle]
    for number, cells in enumerate(table.rows):
        if number and not (booktabs and number % 5):
            lines.append(r"\addlinespace" if booktabs else middle)
        lines.append(row(cells))
    lines += [bottom, r"\end{tabular}"]
    if not table.caption:
        return "\n".join(["", *lines])
    opening = [r"\begin{table}", "", rf"\caption{{{table.caption}}}", r"\centering"]
    return "\n".join([*opening, *lines, r"\end{table}"])


def _rewritten(column: Column, old: str, new: str) -> Column:
    cells = [cell.replace(old, new) for cell in column.cells]
    return Column(column.header.replace(old, new), cells, column.side)


def _padded_rows(columns: Sequence[Column], padding: int) -> Iterator[tuple[str, ...]]:
    padded = []
    for header, cells, side in columns:
        room = padding * (2 if side == "centre" else 1)
        width = max(widest([header, *cells]) + room, _NARROWEST)
        padded.append([pad(text, width, side) for text in (header, *cells)])
    return zip(*padded, strict=True)


def _caption_lines(table: Table) -> list[str]:
    return [f"Table: {table.caption}", ""] if table.caption else []
