"""Text to rows of cells, each with its line number. The `csv` module does the splitting."""

import csv
import io
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.values.core import Mask

WHITE_SPACE = ""
_LONGEST_CELL = 2**31 - 1


class Dialect(NamedTuple):
    separator: str = ","
    quotes: str = '"'
    comment: str = ""
    strips: bool = True

    @property
    def padding(self) -> str:
        """What is stripped from around a cell that has no quotes."""
        return " \t\xa0".replace(self.separator or " ", "") if self.strips else ""

    def with_one_quote(self, text: str) -> "Dialect":
        """A file has one kind of quote: the first that opens a cell."""
        if len(self.quotes) < 2:
            return self
        before = re.escape(self.separator or " \t")
        comment = f"{re.escape(self.comment)}.*|" if self.comment else ""
        opening = rf"{comment}(?<![^{before}\n])[ \t]*([{re.escape(self.quotes)}])"
        found = re.finditer(opening, text) if any(q in text for q in self.quotes) else ()
        return self._replace(quotes=next((match[1] for match in found if match[1]), ""))

    def as_csv(self, text: str) -> str:
        """The same lines with no comments, and with white space between cells as one space."""
        has_comments = bool(self.comment) and self.comment in text
        if self.separator and not has_comments:
            return text
        quote = re.escape(self.quotes)
        if quote and not self.separator:
            # Between white space, write.table escapes a quote with a backslash.
            text = text.replace("\\" + self.quotes, self.quotes * 2)
        before = re.escape(self.separator + " \t")
        kept = f"{quote}(?<![^{before}\n]{quote})(?:[^{quote}]++|{quote}{quote})*+{quote}"
        kept = kept if quote and self.quotes in text else "(?!)"
        if has_comments:
            text = re.sub(f"({kept})|{re.escape(self.comment)}.*", r"\1", text)
        if self.separator or _single_spaced(lines := f"\n{text}\n") == lines:
            return text
        pieces = re.split(f"({kept})", lines)
        pieces[::2] = map(_single_spaced, pieces[::2])
        return "".join(pieces)[1:-1]


def _single_spaced(text: str) -> str:
    text = text.replace("\t", " ")
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace(" \n", "\n").replace("\n ", "\n")


def is_tidy(content: bytes | memoryview, dialect: Dialect, quotes: str) -> bool:
    """Is it certain that each cell is wholly in quotes, or else has no quote and no padding?

    `quotes` are all the kinds that the caller allowed, of which the dialect has one.
    """
    # A NUL stands for the no-break space, which takes two bytes.
    octets = np.frombuffer(b"\n%b\n" % bytes(content).replace("\xa0".encode(), b"\0"), np.uint8)
    edges, quote = "\r\n" + (dialect.separator or " "), dialect.quotes
    marks = np.flatnonzero(_among(quote)[octets])
    beside = np.concatenate([octets[marks[::2] - 1], octets[marks[1::2] + 1]])
    if len(marks) % 2 or not _among(edges + quote)[beside].all():
        return False
    unwanted = set(" \t\0" + quotes).difference(edges, quote)
    places = np.flatnonzero(_among("".join(sorted(unwanted)))[octets])
    is_outermost = _among(edges)[octets[places - 1]] | _among(edges)[octets[places + 1]]
    return bool((marks.searchsorted(places[is_outermost]) % 2).all())


@cache
def _among(characters: str) -> Mask:
    """For each byte, is it one of these?"""
    return np.isin(np.arange(256), list(characters.encode()))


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
        if "\0" in text:
            raise RxError(f"'{name}' is not a text file")
        self.name, self._skip, self._quotes = name, max(skip, 0), tuple(dialect.quotes)
        text = "".join(io.StringIO(text, newline=None).readlines()[self._skip :])
        self.dialect = dialect.with_one_quote(text)
        text = self.dialect.as_csv(text.removesuffix("\n") + "\n") if text else ""
        self._lines = io.StringIO(text).readlines()
        self._spaces = dialect.padding
        self._needs_care = re.compile(f"[\n{re.escape(dialect.quotes + self._spaces)}]").search
        self._is_tidy = is_tidy(text.encode(), self.dialect, dialect.quotes)
        if max(map(len, self._lines), default=0) > csv.field_size_limit():
            csv.field_size_limit(_LONGEST_CELL)

    def __iter__(self) -> Iterator[Row]:
        reader = csv.reader(
            self._lines,
            delimiter=self.dialect.separator or " ",
            quotechar=self.dialect.quotes or None,
            quoting=csv.QUOTE_MINIMAL if self.dialect.quotes else csv.QUOTE_NONE,
            skipinitialspace=" " in self._spaces,
        )
        start = 0
        try:
            for cells in reader:
                if self._is_tidy and reader.line_num == start + 1 and len(cells) > 1:
                    yield Row(self._skip + start + 1, cells)
                else:
                    source = "".join(self._lines[start : reader.line_num])[:-1]
                    yield self._row(start, cells, source)
                start = reader.line_num
        except csv.Error:
            raise self._broken(start, "is opened and never closed") from None

    def _row(self, start: int, cells: list[str], source: str) -> Row:
        separator, quote, _, _ = self.dialect
        if not self._needs_care(source):
            return Row(self._skip + start + 1, cells)
        if self._needs_care("".join(cells)):
            cells = [self._tidied(start, cell, source) for cell in cells]
        lost = (s in source and source.count(s) > "".join(cells).count(s) for s in self._spaces)
        is_empty = cells == [""] and not (quote and quote in source)
        return Row(self._skip + start + 1, [] if is_empty else cells, bool(separator) and any(lost))

    def _tidied(self, start: int, cell: str, source: str) -> str:
        """A cell without its padding. `csv` does not say which were quoted, but the line does."""
        quote, bare = self.dialect.quotes, cell.strip(self._spaces)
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
