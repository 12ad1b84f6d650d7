"""A `Grid` as a Word document."""

from pathlib import Path
from typing import Any

from formula_repl.printing.tables.formats import column_widths
from formula_repl.printing.tables.grid import Grid, Rich, placed
from formula_repl.printing.tables.markup import one_line, spelled_out

_PAGE_POINTS = 504
_CENTRE = 1
_WIDE_TABLE, _LEAST_FOR_NAMES = 80, 18
# In letters, and of a letter as a share of the type's size.
_PADDING, _LETTER_WIDTH = 5, 0.6


def write_word(grid: Grid, path: Path) -> None:
    from docx import Document
    from docx.enum.table import WD_TABLE_ALIGNMENT
    from docx.shared import Pt

    document = Document()
    document.core_properties.author = document.core_properties.comments = ""
    [page] = document.sections
    page.left_margin = page.right_margin = Pt(54)
    if grid.caption:
        _fill(document.add_paragraph(style="Caption"), grid.caption, _CENTRE)
    table = document.add_table(0, grid.width)
    table.alignment = WD_TABLE_ALIGNMENT.CENTER
    widths = [
        count + _PADDING for count in column_widths([*grid.head, *grid.body], grid.width, _PADDING)
    ]
    # A long name may wrap, which a number must not.
    widths[0] = min(widths[0], max(_WIDE_TABLE - sum(widths[1:]), _LEAST_FOR_NAMES))
    # The type shrinks, so far as it stays legible, to keep each cell on one line.
    size = min(max(_PAGE_POINTS / (sum(widths) * _LETTER_WIDTH), 7), 11)
    points = min(size * _LETTER_WIDTH, _PAGE_POINTS / sum(widths))
    document.styles["Normal"].font.size = Pt(int(2 * size) / 2)
    for column, count in zip(table.columns, widths, strict=True):
        column.width = Pt(count * points)
    for number, section in enumerate(filter(None, (grid.head, *grid.sections))):
        for count, row in enumerate(section, 1):
            boxes = table.add_row().cells
            for place, each in placed(row):
                box = boxes[place].merge(boxes[place + each.span - 1])
                edges = ["top"] * (number == 0 and count == 1)
                _rule(box, edges + ["bottom"] * (each.is_underlined or count == len(section)))
                _fill(
                    box.paragraphs[0],
                    each.runs,
                    ("left", "centre", "right").index(grid.side(place)),
                )
    for note in grid.notes:
        _fill(document.add_paragraph(), note, _CENTRE)
    document.save(str(path))


def _fill(paragraph: Any, runs: Rich, alignment: int = 0) -> None:
    paragraph.alignment, paragraph.paragraph_format.space_after = alignment, 0
    for text, kind in spelled_out(runs):
        font = paragraph.add_run(one_line(text)).font
        font.italic, font.bold = kind == "em" or None, kind == "strong" or None
        if kind in ("sup", "stars"):
            font.superscript = True
        elif kind == "sub":
            font.subscript = True


def _rule(box: Any, edges: list[str]) -> None:
    """python-docx has no call for a cell's borders."""
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls

    if edges:
        lines = "".join(f'<w:{edge} w:val="single" w:sz="6" w:color="auto"/>' for edge in edges)
        borders = parse_xml(f"<w:tcBorders {nsdecls('w')}>{lines}</w:tcBorders>")
        box._tc.get_or_add_tcPr().append(borders)
