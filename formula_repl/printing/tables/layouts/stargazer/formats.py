"""stargazer's lines as text, LaTeX and HTML."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from formula_repl.printing.layout import Side, pad
from formula_repl.printing.tables.formats import column_widths, spanned_width
from formula_repl.printing.tables.grid import Cell, Grid, Row, cell, label, placed
from formula_repl.printing.tables.layouts.stargazer.look import Line, Look
from formula_repl.printing.tables.markup import (
    HTML,
    LATEX,
    PLAIN,
    Dialect,
    html_text,
    latex_label,
    latex_text,
    written,
)
from formula_repl.printing.tables.table import SIDES

_RULES = {"double": "=", "rule": "-"}
_HEADERS = "caption", "header", "subheader", "numbers"
_LIFT = r"\\[-1.8ex]"


def _width(lines: Sequence[Line]) -> int:
    return max([1, *(sum(each.span for each in line.cells) for line in lines)])


def _side(line: Line, place: int, look: Look) -> Side:
    if line.kind == "note" and place == len(line.cells) - 1:
        return SIDES[look.notes_align]
    return "centre" if place else "left"


def as_grid(lines: Sequence[Line], look: Look) -> Grid:
    """For a page, a notebook or Markdown."""
    head = [line.cells for line in lines if line.kind in _HEADERS]
    sections: list[list[Row]] = [[]]
    notes = []
    for kind, cells in lines:
        if kind in _RULES:
            sections.append([])
        elif kind == "note":
            notes.append(cell(*cells[0].runs, " ", *cells[1].runs) if cells[1:] else cells[0])
        elif kind not in (*_HEADERS, "gap"):
            sections[-1].append(cells)
    sections = [*filter(None, sections)]
    if not head and len(sections) > 1 and len(sections[0]) == 1:
        head = sections.pop(0)
    return Grid(head, sections, [note.runs for note in notes], cell(label(look.title)).runs)


# A power is not raised in text, and stargazer drops its caret.
_TEXT: Dialect = {**PLAIN, "name": lambda name: PLAIN["text"](name).replace("^", "")}


def text(lines: Sequence[Line], look: Look) -> list[str]:
    count = _width(lines)
    widths = column_widths((line.cells for line in lines), count, 0, _TEXT)
    whole = sum(widths) + count - 1
    result = ["", *([PLAIN["label"](look.title)] if look.title else [])]
    for line in lines:
        if line.kind in _RULES:
            result.append(_RULES[line.kind] * whole)
            continue
        texts = (
            pad(
                written(each.runs, _TEXT), spanned_width(widths, at, each, 1), _side(line, at, look)
            )
            for at, each in placed(line.cells)
        )
        result.append(" ".join(texts))
        if line.kind == "caption":
            result.append(pad("-" * (whole - widths[0] - 1), whole))
    return result


def _latex_name(name: str) -> str:
    text = latex_text(name).replace(r"\textasciicircum{}", r"$\hat{\mkern6mu}$")
    return text.replace("*", r"\textasteriskcentered ")


_LATEX: Dialect = {
    **LATEX,
    "name": _latex_name,
    "text": lambda text: r"$\theta$" if text == "theta" else latex_text(text),
}
# In a column of dcolumn's, and in a table of values, a number is mathematics already.
_IN_MATHS: Dialect = {"text": str, "stars": lambda marks: LATEX["stars"](marks).strip("$")}


def _latex_cell(line: Line, place: int, each: Cell, look: Look) -> str:
    text, kinds = written(each.runs, _LATEX), {run.kind for run in each.runs}
    is_lone_number = "number" in kinds and kinds <= {"number", "stars"} and " " not in text
    if line.kind == "values" and is_lone_number:
        return written(each.runs, _IN_MATHS) if look.align else f"${text}$"
    if line.kind == "estimate" and look.align and is_lone_number:
        return written(each.runs, _IN_MATHS)
    is_last = place == len(line.cells) - 1
    if line.kind == "note" and not is_last:
        return text + " " * ("em" in kinds)
    spans = each.span > 1 or line.kind == "note"
    if spans or (place and (line.kind in ("caption", "titles") or (look.align and text))):
        return rf"\multicolumn{{{each.span}}}{{{_side(line, place, look)[0]}}}{{{text}}}"
    return text


def _latex_line(line: Line, look: Look, count: int) -> str:
    cells = [_latex_cell(line, at, each, look) for at, each in placed(line.cells)]
    row = " & ".join(cells)
    match line.kind:
        case "rule":
            return rf"\hline {_LIFT} " + "\n"
        case "double":
            return "\\hline \n" + rf"\hline {_LIFT} " + "\n"
        case "caption":
            return f"{row} \\\\ \n\\cline{{2-{count}}} \n"
        case "header":
            return f"{_LIFT}{row} \\\\ \n"
        case "numbers":
            return f"{_LIFT}{row}\\\\ \n"
        case "estimate":
            return f"{' ' * bool(cells[0])}{row} \\\\ \n "
        case "gap":
            return " &" * (count - 1) + " \\\\ \n"
    return f"{row} \\\\ \n"


def latex(lines: Sequence[Line], look: Look) -> list[str]:
    count = _width(lines)
    body = "".join(_latex_line(line, look, count) for line in lines)
    column = f"D{{{look.decimal_mark}}}{{{look.decimal_mark}}}{{-{look.digits or 3}}} "
    column = column if look.align else "c"
    first = f" {column}" if any(line.kind == "values" for line in lines) else "l"
    result = ["", *_latex_comments(look)]
    if look.float:
        result += [
            rf"\begin{{{look.float_env}}}[{look.table_placement}] \centering ",
            rf"  \caption{{{latex_label(look.title)}}} ",
            rf"  \label{{{look.label}}} ",
        ]
    if look.font_size:
        result.append(f"\\{look.font_size} " if look.float else f"\\begingroup \\{look.font_size} ")
    spacing = rf"@{{\extracolsep{{{look.column_sep_width}}}}}"
    result.append(rf"\begin{{tabular}}{{{spacing}{first}{column * (count - 1)}}} ")
    result += (_LIFT * body.startswith(r"\hline") + body + r"\end{tabular} ").split("\n")
    if look.float:
        return [*result, rf"\end{{{look.float_env}}} "]
    return [*result, *[r"\endgroup "] * bool(look.font_size)]


def _latex_comments(look: Look) -> Iterator[str]:
    if look.header:
        yield "% Table created by formula-repl, in the layout of stargazer"
        yield f"% Date and time: {datetime.now():%a, %b %d, %Y - %H:%M:%S}"
        needs = ["dcolumn"] * look.align + ["rotating"] * (look.float_env == "sidewaystable")
        if needs:
            yield f"% Requires LaTeX packages: {' '.join(needs)}"


_HTML: Dialect = {
    **HTML,
    "em": lambda text: f"<em>{html_text(text)}</em>",
    "name": lambda name: html_text(name).replace("^", ""),
    # As in p<0.1, which no browser takes for a tag.
    "number": lambda text: re.sub(r"&lt;(?=\d)", "<", html_text(text)),
}


def html(lines: Sequence[Line], look: Look) -> list[str]:
    def rule(span: int) -> str:
        return f'<td colspan="{span}" style="border-bottom: 1px solid black"></td>'

    count, source = _width(lines), '<table style="text-align:center">'
    if look.title:
        source += f"<caption><strong>{HTML['label'](look.title)}</strong></caption>\n"
    for line in lines:
        if line.kind in _RULES:
            source += f"<tr>{rule(count)}</tr>"
            continue
        source += "<tr>"
        for place, each in placed(line.cells):
            side, span = _side(line, place, look), f' colspan="{each.span}"' * (each.span > 1)
            style = "" if side == "centre" else f' style="text-align:{side}"'
            source += f"<td{span}{style}>{written(each.runs, _HTML)}</td>"
        source += "</tr>\n"
        if line.kind == "caption":
            source += f"<tr><td></td>{rule(count - 1)}</tr>\n"
    return ["", *f"{source}</table>".split("\n")]
