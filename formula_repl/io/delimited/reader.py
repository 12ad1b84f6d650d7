"""A delimited file's names and columns. Its first rows decide its shape."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

from formula_repl.errors import RxError, advise
from formula_repl.io.archives import is_workbook
from formula_repl.io.cells import Column, Report, Words
from formula_repl.io.delimited import shape
from formula_repl.io.delimited.layout import Layout
from formula_repl.io.delimited.records import WHITE_SPACE, Dialect, Row, Splitter
from formula_repl.io.excel import sheet_as_text
from formula_repl.io.footer import count_data_rows
from formula_repl.io.notation import Notation
from formula_repl.io.sources import as_utf8, unpacked
from formula_repl.io.spellings import (
    OTHER_MARK,
    fitting_marks,
    gaps_among,
    has_hundreds,
    has_too_many_digits,
    is_code,
    is_number,
    plain_numbers,
)

if TYPE_CHECKING:
    from formula_repl.io.delimited.bulk import Guess

# A file up to this size is split into rows of text, each of which is looked at.
SMALL_BYTES = 1 << 18
_SAMPLE_ROWS = 100
_HEAD_BYTES, _HEAD_LINES = 1 << 16, 500
_SEPARATOR_LINE = re.compile(rb'"?sep=([ -~\t])"?[\r\n]')
_CODE_FENCE = re.compile(rb"```\w*([\r\n].*)```\s*", re.DOTALL)
_WEB_PAGE = re.compile(rb"\s*<(!doctype html|html)", re.IGNORECASE)


class DelimitedFile:
    """`header` is None if there is none; `width` counts any column of row names."""

    def __init__(self, raw: bytes, layout: Layout, report: Report) -> None:
        self.layout, self.report, self.name = layout, report, report.name
        self.dialect, self._skip = layout.dialect, layout.skip or 0
        self._content = self._as_text(unpacked(raw, self.name))
        self._head = self._content[:_HEAD_BYTES].decode(errors="ignore")
        if self._head.count("\n") <= 2 * _SAMPLE_ROWS + self._skip:
            self._head = self._content[: self._offset_after(self._skip + _HEAD_LINES)].decode()
        rows = self._find_separator() if layout.finds_separator else None
        if not (rows := rows or self._sample(self.dialect)):
            self._head = self._content.decode()
            rows = self._sample(self.dialect, strict=True)
        rows = self._without_titles(rows)
        if not rows:
            raise RxError(f"'{self.name}' is empty: no lines available in input")
        self.header, self._first_rows = self._split_header(rows)
        self.width = self._find_width()
        self.has_row_names = self.header is not None and self.width > len(self.header)

    def _as_text(self, raw: bytes) -> bytes:
        if is_workbook(raw):
            self.dialect = self.dialect._replace(separator=",", quotes='"', comment="")
            self.report.assume("it is a workbook, so its first sheet was read")
            return sheet_as_text(raw, self.name).encode()
        if _WEB_PAGE.match(raw):
            hint = "Use the address of the raw file, not of the page that shows it."
            raise RxError(f"'{self.name}' is a web page, not a table", hint=hint)
        text = as_utf8(raw, self.report, self.layout.encoding)
        if fenced := _CODE_FENCE.fullmatch(text):
            self.report.assume("the ``` lines around the table were dropped")
        return fenced[1] if fenced else text

    def _sample(self, dialect: Dialect, *, strict: bool = False) -> list[Row]:
        """The first rows that hold something. Unless `strict`, a broken quote just ends them."""
        sample: list[Row] = []
        with suppress(*([] if strict else [RxError])):
            rows = Splitter(self._head, dialect._replace(strips=True), self.name, self._skip)
            limit = _SAMPLE_ROWS if self.layout.row_limit is None else self.layout.row_limit + 5
            sample.extend(islice((r for r in rows if not r.is_blank), min(limit, _SAMPLE_ROWS)))
        return sample

    def _find_separator(self) -> list[Row] | None:
        """Settle the separator, and give its sample if that was taken on the way."""
        default, readings = self.dialect.separator, {}
        if not self._skip and (declared := _SEPARATOR_LINE.match(self._content)):
            found, self._skip = declared[1].decode(), 1
        else:
            marks = {default} | {mark for mark in shape.SEPARATORS if mark in self._head}
            dialects = {mark: self.dialect._replace(separator=mark) for mark in sorted(marks)}
            readings = {mark: self._sample(dialect) for mark, dialect in dialects.items()}
            found = shape.best_separator(readings, default) if len(marks) > 1 else default
            if found != default and shape.is_regular(readings[default]):
                self.report.assume("two separators fit, and 'sep' settles which is meant")
            if found and shape.widths(readings[found]) == {1}:
                self._consider_spaces()
        if found != default:
            self.dialect = self.dialect._replace(separator=found)
            self.report.assume(f"cells are separated by {shape.SEPARATORS.get(found, found)}")
        return readings.get(self.dialect.separator)

    def _consider_spaces(self) -> None:
        """White space may part what looks like one column evenly."""
        spaced = self.dialect._replace(separator=WHITE_SPACE)
        rows = self._sample(spaced)
        if len(shape.widths(rows)) != 1 or len(rows[0].cells) < 2:
            return
        if self.layout.finds_spaces:
            self.dialect = spaced
        elif shape.number_columns(rows[1:]):
            self.report.assume("it is one column, though read.table() would part it at spaces")

    def _without_titles(self, rows: list[Row]) -> list[Row]:
        if not self.layout.header or self.layout.skip is not None:
            return rows
        if count := shape.title_rows(rows):
            self.report.assume(f"the header is on line {rows[count].line}, under a title")
        elif place := shape.likely_header(rows):
            line = rows[place].line
            advise(
                f"'{self.name}': line {line} looks like the header, but the lines above it may be"
                f" data; skip = {line - 1} starts there, and skip = 0 keeps them"
            )
        return rows[count:]

    def _split_header(self, rows: list[Row]) -> tuple[list[str] | None, list[Row]]:
        first, rest = rows[0], rows[1:]
        is_short = len(first.cells) + 1 == max(len(row.cells) for row in rows[:5])
        if not (is_short if self.layout.header is None else self.layout.header):
            return None, rows
        self._skip = first.line + sum(cell.count("\n") for cell in first.cells)
        if self.layout.no_header and all(map(is_number, first.cells)):
            cure = self.layout.no_header
            self.report.assume(
                f"the numbers on line {first.line} are names, unless you give {cure}"
            )
        shape.advise_on_second_header(rest, self.name)
        return first.cells, rest[: self.layout.row_limit]

    def _find_width(self) -> int:
        rows = self._first_rows
        if self.header is None:
            return max(self.layout.width, *(len(row.cells) for row in rows[:5]))
        named = len(self.header)
        is_wider = shape.usual(len(row.cells) for row in rows) == named + 1
        is_used = any(row.extent > named for row in rows)
        return named + (is_wider and is_used and self.layout.allows_row_names)

    def columns(self, verbatim: Collection[int], notation: Notation) -> list[Column]:
        """Every column. Those whose places are `verbatim` come as words, whatever they hold."""
        columns = self._in_bulk(verbatim, notation) or self._by_rows()
        if self.layout.row_limit is not None or not columns:
            return columns
        count = count_data_rows(columns, self.report)
        return [column if count == column.height else column.head(count) for column in columns]

    def _by_rows(self) -> list[Column]:
        rows = Splitter(self._content.decode(), self.dialect, self.name, self._skip)
        table = list(map(self._fitted, islice(self._kept(rows), self.layout.row_limit)))
        return list(map(Words.of, zip(*table, strict=True) if table else [()] * self.width))

    def _in_bulk(self, verbatim: Collection[int], notation: Notation) -> list[Column] | None:
        # Many small files repay the loading of Arrow as one large file does.
        least = max(SMALL_BYTES - self.report.earlier_bytes, SMALL_BYTES // 16)
        is_large = len(self._content) > least and self._first_rows
        if not is_large or self.layout.skips_blank_rows is False or notation.mark not in ".,":
            return None
        from formula_repl.io.delimited.bulk import Body, Guess

        guesses = [
            Guess("character") if place in verbatim else self._guess(place, notation)
            for place in range(self.width)
        ]
        # A separator at the end of each row, though not of the header, adds a column of blanks.
        spare = shape.usual(len(row.cells) for row in self._first_rows) - self.width
        if any(guess.is_grouped for guess in guesses):
            self.report.assume("marks between thousands were dropped")
        limit, content = self.layout.row_limit, self._content
        if limit is not None and limit < content.count(b"\n"):
            content = content[: self._offset_after(self._skip + limit)]
        start = self._offset_after(self._skip)
        blanks = [""] * spare
        body = Body(
            content,
            start,
            self.dialect,
            guesses + [Guess("character")] * spare,
            notation,
            lambda line: [cells + blanks for cells in self._rows_in(line)],
        )
        columns = self._without_spares(body.columns() or [])
        if body.was_padded and self.layout.notes_padding:
            self.report.assume("spaces around cells were dropped")
        if columns and limit is not None:
            # Blank lines and cells of several lines make the count of lines no count of rows.
            height, is_cut = columns[0].height, len(content) < len(self._content)
            return None if height > limit or (is_cut and height < limit) else columns
        return columns

    def _without_spares(self, columns: list[Column]) -> list[Column] | None:
        spares = columns[self.width :]
        if spares and not self.layout.flushes:
            if any(isinstance(column, Words) and any(column.distinct) for column in spares):
                return None
            self.report.assume("separators at the ends of lines were ignored")
        return columns[: self.width]

    def _rows_in(self, text: str) -> list[list[str]]:
        return list(map(self._fitted, self._kept(Splitter(text, self.dialect, self.name))))

    def _offset_after(self, lines: int) -> int:
        ends = islice(re.finditer(rb"\r\n?|\n|\Z", self._content), lines)
        return max((end.end() for end in ends), default=0)

    def places_of_codes(self) -> set[int]:
        """The columns whose first rows hold a number with a leading zero, such as 007."""
        rows = self._first_rows
        return {place for row in rows for place, cell in enumerate(row.cells) if is_code(cell)}

    def places_of_ids(self) -> set[int]:
        """The columns whose first rows hold a whole number too long for a double."""
        cells = ((n, cell) for row in self._first_rows for n, cell in enumerate(row.cells))
        return {place for place, cell in cells if cell.isdecimal() and has_too_many_digits(cell)}

    def decimal_mark(self) -> str:
        """A comma if the first rows show it to be the decimal mark, and else a point."""
        guesses = {self._guess(place, Notation()) for place in range(self.width)}
        if {guess.mark for guess in guesses if guess.kind == "double"} != {","}:
            return "."
        self.report.assume('the decimal mark is ","')
        return ","

    @property
    def header_lines(self) -> int:
        """How many lines stand above the first row of data."""
        return self._skip

    def _guess(self, place: int, notation: Notation) -> "Guess":
        from formula_repl.io.delimited.bulk import Guess

        cells = (cell for row in self._first_rows for cell in row.cells[place : place + 1])
        words = [cell for cell in cells if cell and cell not in notation.na_strings]
        gaps = gaps_among(words)
        words = [word for word in words if word not in gaps]
        if words and all(word.lstrip("-").isdecimal() for word in words):
            return Guess("integer", notation.mark)
        separator, marks = self.dialect.separator, fitting_marks(words)
        is_plain = plain_numbers(words, notation.mark) is not None
        is_settled = separator != ";" and "," not in self._head and not has_hundreds(words)
        if notation.mark_is_given or (is_plain and (separator == "," or is_settled)):
            marks &= {notation.mark}
        # Where both marks fit, the whole file must settle whether 1.234 is over a thousand.
        if not words or len(marks) != 1 or separator in marks:
            return Guess("character")
        mark = marks.pop()
        return Guess("double", mark, any(OTHER_MARK[mark] in word for word in words))

    def _kept(self, rows: Iterable[Row]) -> Iterator[Row]:
        skips = self.layout.skips_blank_rows
        for row in rows:
            if not row.is_blank or skips is False or (skips and len(row.cells) > 1):
                yield row
            elif len(row.cells) > 1:
                self.report.assume("rows of empty cells were dropped")

    def _fitted(self, row: Row) -> list[str]:
        """A row's cells, exactly as many as the table is wide."""
        if row.was_padded and self.layout.notes_padding:
            self.report.assume("spaces around cells were dropped")
        if (lack := self.width - len(row.cells)) == 0:
            return row.cells
        if lack < 0 and (self.layout.flushes or row.extent <= self.width):
            if not self.layout.flushes:
                self.report.assume("separators at the ends of lines were ignored")
            return row.cells[: self.width]
        if lack > 0 and self.layout.fills:
            if row.cells:
                self.report.assume("short rows were filled with empty cells")
            return row.cells + [""] * lack
        problem = f"{len(row.cells)} cell{'s' * (len(row.cells) != 1)}"
        too_many = "Quote any cell that holds the separator, or check 'sep', 'skip' and 'header'."
        raise RxError(
            f"'{self.name}', line {row.line}: {problem} in a table of {self.width} columns",
            hint="fill = TRUE pads short rows." if lack > 0 else too_many,
        )
