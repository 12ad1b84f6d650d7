"""Text to rows of cells, each with its line number. `pandas.read_csv` does the splitting."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from formula_repl.errors import RxError
from formula_repl.values.limits import require_memory

WHITE_SPACE = ""
# pandas pads short rows and drops lines of comment, so each row gets a last cell to show its end.
_END = "\ufdd0"
_BATCH_LINES = 1024


class Dialect(NamedTuple):
    separator: str = ","
    quotes: str = '"'
    comment: str = ""
    strips: bool = True

    def pandas_options(self) -> dict[str, Any]:
        """For a dialect with one quote at most."""
        return {
            "engine": "c",
            "header": None,
            "sep": self.separator or r"\s+",
            "quotechar": self.quotes or None,
            "quoting": csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            "comment": self.comment or None,
        }


class Row(NamedTuple):
    line: int
    cells: list[str]
    # Were spaces taken from around a cell?
    was_padded: bool = False

    @property
    def is_blank(self) -> bool:
        return not any(self.cells)

    @property
    def extent(self) -> int:
        """The number of cells up to the last that holds something."""
        return next((n for n in range(len(self.cells), 0, -1) if self.cells[n - 1]), 0)


class Splitter:
    """The rows after the first `skip` lines of a text. An empty line has no cells."""

    def __init__(self, text: str, dialect: Dialect, name: str, skip: int = 0) -> None:
        marks = (dialect.separator or " ") + dialect.comment + "".join(set(dialect.quotes))
        if not marks.isascii() or len(set(marks + "\r\n")) < len(marks) + 2:
            raise RxError("the separator, quotes and comment mark must differ, and be ASCII")
        if "\0" in text or _END in text:
            raise RxError(f"'{name}' is not a text file")
        self.name, self._skip, self._quotes = name, max(skip, 0), tuple(dialect.quotes)
        self._lines = io.StringIO(text, newline=None).readlines()[self._skip :]
        self.dialect = dialect._replace(quotes=self._opening_quote(dialect))
        self._ending, self._width = marks[0] + _END, 1
        self._spaces = " \t\xa0".replace(marks[0], "") if dialect.strips else ""

    def _opening_quote(self, dialect: Dialect) -> str:
        """pandas takes one quote, so it gets the first that opens a cell."""
        if len(dialect.quotes) < 2:
            return dialect.quotes
        lines = (line.partition(dialect.comment or "\n")[0] for line in self._lines)
        cells = (cell.lstrip() for line in lines for cell in line.split(dialect.separator or None))
        return next((cell[0] for cell in cells if cell.startswith(self._quotes)), "")

    def __iter__(self) -> Iterator[Row]:
        start = 0
        while start < len(self._lines):
            for padded in self._batch(start):
                cells = padded[: padded.index(_END)]
                end = start + 1 + "".join(cells).count("\n")
                yield self._row(start, cells, self._source(start, end))
                start = end

    def _source(self, start: int, end: int) -> str:
        text, quote = "".join(self._lines[start:end]).removesuffix("\n"), self.dialect.quotes
        # Between white space, write.table escapes a quote with a backslash.
        is_escaped = quote and not self.dialect.separator
        return text.replace("\\" + quote, quote * 2) if is_escaped else text

    def _batch(self, start: int) -> list[list[str]]:
        """One or more rows from this line on, stopping short of any quote left open."""
        import pandas as pd

        end, count = start + _BATCH_LINES, None
        while True:
            try:
                return self._split(self._source(start, end), count)
            except pd.errors.ParserError as error:
                if wider := re.search(r"saw (\d+)", str(error)):
                    self._width = max(int(wider[1]), 2 * self._width)
                elif not (unclosed := re.search(r"string starting at row (\d+)", str(error))):
                    raise RxError(f"cannot read '{self.name}': {error}") from None
                elif int(unclosed[1]) > 1:
                    count = int(unclosed[1])
                elif end < len(self._lines):
                    end += end - start
                else:
                    raise self._broken(start, "is opened and never closed") from None

    def _split(self, text: str, count: int | None) -> list[list[str]]:
        import pandas as pd

        require_memory(self._width * text.count("\n"), "a table")
        # An empty row leads, as pandas would take the extra cells of a long first row for an index.
        text = f"\n{text}\n"
        for mark in "\n" + self.dialect.comment:
            text = text.replace(mark, self._ending + mark)
        table = pd.read_csv(
            io.StringIO(text.removeprefix(self._ending[0])),
            names=range(self._width),
            nrows=count,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=" " in self._spaces,
            low_memory=False,
            **self.dialect.pandas_options(),
        )
        rows: list[list[str]] = table.to_numpy()[1:].tolist()
        return rows

    def _row(self, start: int, cells: list[str], source: str) -> Row:
        separator, quote, comment, _ = self.dialect
        if any(mark in source for mark in (*self._quotes, *self._spaces)):
            cells = [self._tidied(start, cell, source) for cell in cells]
        source = source.partition(comment)[0] if comment else source
        lost = (s in source and source.count(s) > "".join(cells).count(s) for s in self._spaces)
        is_empty = cells == [""] and not (quote and quote in source)
        return Row(self._skip + start + 1, [] if is_empty else cells, bool(separator) and any(lost))

    def _tidied(self, start: int, cell: str, source: str) -> str:
        """A cell without its padding. pandas does not say which were quoted, but the line does."""
        cell, quote = cell.replace(self._ending, ""), self.dialect.quotes
        bare = cell.strip(self._spaces)
        if bare == cell and "\n" not in cell and not cell.lstrip().startswith(self._quotes):
            return cell
        for inside in (cell, cell.rstrip(" \t")):
            if quote and quote + inside.replace(quote, quote * 2) + quote in source:
                return inside if self._spaces else cell
        if "\n" in cell:
            raise self._broken(start, "is opened and never closed")
        if cell.lstrip().startswith(self._quotes):
            raise self._broken(
                start, "follows padding, or is not the kind that the file began with"
            )
        return bare

    def _broken(self, start: int, problem: str) -> RxError:
        hint = 'Mend the quote, or give quote = "" if quotes are ordinary text in this file.'
        return RxError(
            f"'{self.name}', line {self._skip + start + 1}: a quote {problem}", hint=hint
        )
