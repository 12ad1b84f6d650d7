"""A table as semantic HTML, for a page or a notebook."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from html import escape

from formula_repl.printing.layout import Side
from formula_repl.printing.tables.table import Table

# From a text, and whether it may hold HTML, to its HTML.
Labeller = Callable[[str, bool], str]


def as_text(text: str, allows_html: bool = False) -> str:
    return text if allows_html else escape(text)


def table_html(table: Table, labeller: Labeller = as_text) -> str:
    def label(text: str) -> str:
        return labeller(text.strip(), table.allows_html).replace("\n", "<br>")

    lines = [f'<table class="{" ".join(["rx-table", *table.extras.classes])}">']
    if table.caption:
        lines.append(f"<caption>{label(table.caption)}</caption>")
    if head := [*_head_rows(table, label)]:
        lines += ["<thead>", *head, "</thead>"]
    lines += ["<tbody>", *_body_rows(table, label), "</tbody>"]
    if table.extras.notes:
        notes = (
            f"{f'<sup>{escape(mark)}</sup> ' if mark else ''}{label(text)}"
            if text
            else f"<em>{label(mark)}</em>"
            for mark, text in table.extras.notes
        )
        rows = (_row([f'<td colspan="{len(table.columns)}">{note}</td>']) for note in notes)
        lines += ["<tfoot>", *rows, "</tfoot>"]
    return "\n".join([*lines, "</table>"])


def alignment_style(side: Side, more: str = "") -> str:
    return f'style="text-align:{"center" if side == "centre" else side};{escape(more)}"'


def _head_rows(table: Table, label: Callable[[str], str]) -> Iterator[str]:
    for spans in table.extras.upper_headers:
        yield _row(
            f'<th scope="colgroup" colspan="{span.length}">{label(span.title)}</th>'
            for span in spans
        )
    if table.has_header:
        yield _row(
            _cell(table, (-1, place), label(header), "col")
            for place, header in enumerate(table.headers)
        )


def _body_rows(table: Table, label: Callable[[str], str]) -> Iterator[str]:
    above: Sequence[str] = ()
    for number, row in enumerate(table.rows):
        for group in table.extras.groups:
            if group.first == number:
                title = label(group.title)
                yield _row([f'<th scope="rowgroup" colspan="{len(row)}">{title}</th>'])
        cells = []
        for place, text in enumerate(row):
            # A repeat shows again when a collapsed column before it changes.
            outer = [column for column in table.extras.collapsed if column <= place]
            repeats = above and place in outer and all(row[at] == above[at] for at in outer)
            content = "" if repeats else label(text)
            for tag in table.emphasis.get((number, place), ()):
                content = f"<{tag}>{content}</{tag}>"
            is_label = table.has_labels and not place
            cells.append(_cell(table, (number, place), content, "row" if is_label else ""))
        yield _row(cells)
        above = row


def _cell(table: Table, at: tuple[int, int], content: str, scope: str) -> str:
    style = alignment_style(table.columns[at[1]].side, table.extras.styles.get(at, ""))
    if scope:
        return f'<th scope="{scope}" {style}>{content}</th>'
    return f"<td {style}>{content}</td>"


def _row(cells: Iterable[str]) -> str:
    return f"<tr>{''.join(cells)}</tr>"
