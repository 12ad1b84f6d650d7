"""texreg's table as text, LaTeX and HTML."""

import re
from collections.abc import Iterator, Sequence

from formula_repl.printing.layout import display_width, pad, pad_all, widest
from formula_repl.printing.tables.formats import spanned_width
from formula_repl.printing.tables.grid import Cell, Grid, Row, placed
from formula_repl.printing.tables.layouts.texreg.rows import TexregLook
from formula_repl.printing.tables.markup import (
    HTML,
    LATEX,
    PLAIN,
    Dialect,
    html_text,
    latex_text,
    written,
)

_TEXT: Dialect = {**PLAIN, "sup": lambda text: f"^{text}", "stars": lambda marks: f" {marks}"}
_TEXT_NOTE: Dialect = {**PLAIN, "stars": lambda marks: f"{marks} "}


def _on_points(texts: list[str]) -> list[str]:
    halves = [text.partition(".") for text in texts]
    before = pad_all([first for first, _, _ in halves])
    lined_up = [
        first + point + rest for first, (_, point, rest) in zip(before, halves, strict=True)
    ]
    # An interval starts at the column's edge.
    return [re.sub(r"^ +\[", "[", text) for text in lined_up]


def text(grid: Grid, look: TexregLook) -> list[str]:
    *spanning, titles = grid.head
    gap = look.column_spacing
    columns = []
    for place, title in enumerate(titles):
        texts = [written(row[place].runs, _TEXT) for row in grid.body]
        texts = _on_points(texts) if place else texts
        columns.append(pad_all([written(title.runs, _TEXT), *texts], "left"))
    widths = [display_width(column[0]) for column in columns]
    header, *body = ((" " * gap).join(row) for row in zip(*columns, strict=True))
    outer, inner = (mark[:1] * display_width(header) for mark in (look.outer_rule, look.inner_rule))
    lines = ["", outer]
    for row in spanning:
        rooms = [(each, spanned_width(widths, at, each, gap)) for at, each in placed(row)]
        lines.append((" " * gap).join(pad(written(c.runs, _TEXT), n, "centre") for c, n in rooms))
        lines.append((" " * gap).join(("-" if c.runs else " ") * n for c, n in rooms))
    lines.append(header)
    for section in grid.filled_sections:
        lines += [inner, *body[: len(section)]]
        del body[: len(section)]
    notes = (written(note, _TEXT_NOTE).replace("*  ", "* ") for note in grid.notes)
    return [*lines, outer, *notes]


def _latex_name(name: str) -> str:
    return re.sub(r"\\textasciicircum\{\}(\d)", r"$^\1$", latex_text(name))


def _raised(marks: str) -> str:
    return "^{" + marks.replace(".", r"\cdot") + "}"


_LATEX: Dialect = {**LATEX, "name": _latex_name, "sup": lambda text: f"$^{text}$"}
_MATHS: Dialect = {
    "text": str,
    "stars": _raised,
    "number": lambda text: re.sub(r"^\[", " [", re.sub(r"(?<=\d) (?=[(\[])", r" \\; ", text)),
}


def _latex_cell(each: Cell, place: int, look: TexregLook) -> str:
    if each.runs and each.runs[0].kind == "number":
        maths = written(each.runs, _MATHS)
        return maths if look.dcolumn else f"${maths}$"
    text = written(each.runs, _LATEX)
    is_set_apart = each.span > 1 or each.is_underlined or (look.dcolumn and place and text)
    return rf"\multicolumn{{{each.span}}}{{c}}{{{text}}}" if is_set_apart else text


def _dcolumn(cells: Sequence[str], look: TexregLook) -> str:
    mark = ")" if look.single_row else "."
    halves = [
        re.sub(r"[\^{}]|\\;| ", "", text).partition(mark) for text in cells if "multi" not in text
    ]
    before, after = (widest([half[side] for half in halves]) for side in (0, 2))
    return f"D{{{mark}}}{{{mark}}}{{{before - look.single_row}{mark}{after}}}"


def _latex_note(grid: Grid, look: TexregLook) -> Iterator[str]:
    size = (
        "tiny" if look.fontsize in ("small", "footnotesize", "scriptsize", "tiny") else "scriptsize"
    )
    dialect: Dialect = {
        **_LATEX,
        "stars": lambda marks: f"${_raised(marks)}$",
        "number": lambda text: f"${text.replace(' ', '')}$",
    }
    for note in grid.notes:
        text = written(note, dialect).replace("}$$p", "}p").replace("$^{*}$ ", "$^*$ ")
        yield rf"\multicolumn{{{grid.width}}}{{l}}{{\{size}{{{text}}}}}"


def _tabular(grid: Grid, look: TexregLook) -> Iterator[str]:
    top, middle, bottom = (
        (r"\toprule", r"\midrule", r"\bottomrule") if look.booktabs else [r"\hline"] * 3
    )
    columns = [
        pad_all([_latex_cell(row[place], place, look) for row in grid.body], "left")
        for place in range(grid.width)
    ]
    kinds = (_dcolumn(cells, look) if look.dcolumn else "c" for cells in columns[1:])
    yield from (rf"\begin{{tabular}}{{l {' '.join(kinds)}}}", top)
    for row in grid.head:
        yield " & ".join(_latex_cell(each, at, look) for at, each in placed(row)) + r" \\"
        rule = r"\cmidrule(lr)" if look.booktabs else r"\cline"
        if rules := [
            f"{rule}{{{at + 1}-{at + c.span}}}" for at, c in placed(row) if c.is_underlined
        ]:
            yield " ".join(rules)
    body = (" & ".join(row) + r" \\" for row in zip(*columns, strict=True))
    for section in grid.filled_sections:
        yield from (middle, *(next(body) for _ in section))
    yield from (bottom, *_latex_note(grid, look), r"\end{tabular}")


def _within(name: str, lines: list[str], option: str = "") -> list[str]:
    return [rf"\begin{{{name}}}{option}", *lines, rf"\end{{{name}}}"]


def latex(grid: Grid, look: TexregLook) -> list[str]:
    lines = [*_tabular(grid, look)]
    if look.scalebox:
        lines = [rf"\scalebox{{{look.scalebox:g}}}{{", *lines, "}"]
    if look.fontsize:
        lines = _within(look.fontsize, lines)
    if look.table:
        caption = [rf"\caption{{{written(grid.caption, LATEX)}}}"]
        lines += [*caption * (not look.caption_above), rf"\label{{{look.label}}}"]
        lines = [
            *caption * look.caption_above,
            *(_within("center", lines) if look.center else lines),
        ]
        position = f"[{look.float_pos}]" * bool(look.float_pos)
        lines = _within("sidewaystable" if look.sideways else "table", lines, position)
    needs = {
        "graphicx": look.scalebox,
        "rotating": look.sideways,
        "booktabs": look.booktabs,
        "dcolumn": look.dcolumn,
    }
    packages = [rf"\usepackage{{{name}}}" for name, is_needed in needs.items() if is_needed]
    return ["", *([*packages, ""] if packages and look.use_packages else []), *lines]


_HTML: Dialect = {
    **HTML,
    "stars": lambda marks: f"<sup>{html_text(marks).replace('*', '&#42;')}</sup>",
}
_PADDING = "padding-left: 5px;padding-right: 5px;"


def _html_row(row: Row, tag: str, style: str = "") -> Iterator[str]:
    yield f'<tr style="{style}">' if style else "<tr>"
    for each in row:
        opening = f'{tag} style="{_PADDING}"'
        if not each.runs and any(other.is_underlined for other in row):
            opening = tag
        elif each.is_underlined:
            opening = (
                f'{tag} style="{_PADDING}border-bottom: 1px solid #000000;" colspan="{each.span}"'
            )
        yield f"<{opening}>{written(each.runs, _HTML) or '&nbsp;'}</{tag}>"
    yield "</tr>"


def html(grid: Grid, look: TexregLook) -> list[str]:
    style = "margin: 10px auto;" * look.center + "border-collapse: collapse;border-spacing: 0px;"
    style += "caption-side: bottom;" * (not look.caption_above)
    lines = ["<!DOCTYPE html>"] * look.doctype
    lines.append(
        f'<table class="texreg" style="{style}color: #000000;border-top: 2px solid #000000;">'
    )
    lines += [f"<caption>{written(grid.caption, _HTML)}</caption>"] * bool(grid.caption)
    lines += ["<thead>", *(line for row in grid.head for line in _html_row(row, "th")), "</thead>"]
    lines.append("<tbody>")
    last = grid.body[-1] if grid.body else None
    for section in grid.filled_sections:
        for number, row in enumerate(section):
            rules = "border-top: 1px solid #000000;" * (number == 0)
            lines += _html_row(
                row, "td", rules + "border-bottom: 2px solid #000000;" * (row is last)
            )
    lines.append("</tbody>")
    for note in grid.notes:
        text = f'<td style="font-size: 0.8em;" colspan="{grid.width}">{written(note, _HTML)}</td>'
        lines += ["<tfoot>", "<tr>", text, "</tr>", "</tfoot>"]
    return [*lines, "</table>"]
