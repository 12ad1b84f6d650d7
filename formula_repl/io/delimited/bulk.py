"""Split a large file with Arrow, making no Python strings of its numbers.

Only the odd lines get the closer look that `records` gives. They are put back mended, and the
file is split again.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.csv

from formula_repl.errors import RxError
from formula_repl.io.arrow.buffers import null_mask, numbers_in
from formula_repl.io.cells import Column, Parsed, Words
from formula_repl.io.delimited.records import Dialect, is_tidy
from formula_repl.io.notation import Notation
from formula_repl.io.spellings import LARGEST_EXACT, OTHER_MARK, is_gap, plain_number
from formula_repl.values.core import LARGEST_INTEGER, Mask, Vector, masked, strings
from formula_repl.values.packed import packed

Cells: TypeAlias = "pa.ChunkedArray[Any]"
_BLOCK_BYTES = 1 << 22


class Guess(NamedTuple):
    """What the first rows suggest for a column."""

    kind: Literal["integer", "double", "character"]
    mark: str = "."
    # Are there marks between thousands?
    is_grouped: bool = False


class _IrregularError(Exception):
    """Only reading every row closely can settle this file, or name the line at fault."""


class Body:
    """The rows under a header. `mend` gives the rows, of the right width, that a line holds."""

    def __init__(
        self,
        content: bytes,
        start: int,
        dialect: Dialect,
        guesses: Sequence[Guess],
        notation: Notation,
        mend: Callable[[str], list[list[str]]],
    ) -> None:
        self._quotes = tuple(dialect.quotes)
        has_comments = dialect.comment and content.find(dialect.comment.encode(), start) >= 0
        if has_comments or not dialect.separator or len(dialect.quotes) > 1:
            text = io.StringIO(content[start:].decode(), newline=None).read()
            dialect = dialect.with_one_quote(text)
            content, start = dialect.as_csv(text).encode(), 0
        # Arrow would close a quote that is still open where the last line has no end.
        self._content = memoryview(content if content.endswith(b"\n") else content + b"\n")[start:]
        self._has_quotes = (
            bool(dialect.quotes) and content.find(dialect.quotes.encode(), start) >= 0
        )
        self._dialect, self._separator = dialect, dialect.separator or " "
        self._guesses, self._notation, self._mend = guesses, notation, mend
        edge = rf"[\0{re.escape(''.join(self._quotes) + dialect.padding)}]"
        self._is_doubtful = re.compile(rf"[\r\n]|^\s*{edge}|{edge}$").search
        self._was_mended = False
        self.was_padded = False

    def columns(self) -> list[Column] | None:
        """The columns, or None if every row needs a closer look."""
        try:
            columns = self._read()
            if _has_blank_row(columns) and (blank := self._blank_lines()):
                self._replace(blank)
                columns = self._read()
            return self._without_padding(columns)
        except (_IrregularError, pa.ArrowInvalid, RxError):
            return None

    def _read(self) -> list[Column]:
        marks = [guess.mark for guess in self._guesses if guess.kind == "double"]
        mark = marks[0] if marks else "."
        types = [_arrow_type(guess, mark) for guess in self._guesses]
        texts = [pa.string()] * len(types)
        try:
            table = self._split(types, mark)
        except pa.ArrowInvalid:
            table = self._split(texts, mark)
        columns = list(map(self._column, table.columns, self._guesses))
        if None in columns:
            columns = list(map(self._column, self._split(texts, mark).columns, self._guesses))
        return [column for column in columns if column is not None]

    def _split(self, types: Sequence[pa.DataType], mark: str) -> pa.Table:
        names, ragged = [str(place) for place in range(len(types))], set[str]()

        def set_aside(row: Any) -> Literal["skip"]:
            ragged.add(row.text)
            return "skip"

        source: Any = pa.BufferReader(pa.py_buffer(self._content))
        table = pyarrow.csv.read_csv(
            source,
            pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=self._separator,
                quote_char=self._dialect.quotes or False,
                newlines_in_values=self._has_quotes,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict(zip(names, types, strict=True)),
                null_values=["", *self._notation.na_strings],
                decimal_point=mark,
            ),
        )
        if not ragged:
            return table
        if not self._replace(ragged):
            raise _IrregularError
        return self._split(types, mark)

    def _blank_lines(self) -> set[str]:
        marks = re.escape(self._separator + self._dialect.quotes + " \t").encode()
        found = re.findall(rb"[\r\n]([%b]+)(?=[\r\n]|\Z)" % marks, b"\n" + self._content)
        return set(map(bytes.decode, found))

    def _replace(self, lines: set[str]) -> bool:
        """Put each of these lines in order. The result says whether anything changed."""
        mended = {line.encode(): self._as_line(self._mend(line)) for line in lines}
        old = bytes(self._content).splitlines()
        if (new := list(map(mended.get, old, old))) == old:
            return False
        self._content, self._was_mended = memoryview(b"\n".join(new) + b"\n"), True
        return True

    def _as_line(self, rows: list[list[str]]) -> bytes:
        text, quote = io.StringIO(), self._dialect.quotes
        if any(cell != cell.strip(self._dialect.padding) for row in rows for cell in row):
            raise _IrregularError
        quoting: Any = csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE
        writer = csv.writer(
            text, delimiter=self._separator, quotechar=quote or None, quoting=quoting
        )
        writer.writerows(rows)
        return text.getvalue().removesuffix("\r\n").encode()

    def _column(self, cells: Cells, guess: Guess) -> Column | None:
        """None for numbers whose spelling matters."""
        if cells.type != pa.string():
            return self._parsed(cells, guess.mark, [])
        return (guess.kind != "character" and self._from_text(cells, guess)) or _words(cells)

    def _parsed(self, cells: Cells, mark: str, gaps: list[str]) -> Parsed | None:
        data, na = numbers_in(cells), null_mask(cells)
        present = data if na is None else data[~na]
        size = max(-float(present.min(initial=0)), float(present.max(initial=0)))
        codes = [plain_number(gap, mark) for gap in self._notation.na_strings]
        if any(code is not None and (present == code).any() for code in codes):
            return None
        is_whole = data.dtype.kind == "i"
        if is_whole and size > LARGEST_EXACT:
            return None
        if is_whole and size <= LARGEST_INTEGER:
            return Parsed(masked("integer", data, na), None, gaps)
        numbers = masked("double", data.astype(np.float64, copy=False), na)
        return Parsed(numbers, None if is_whole else mark, gaps)

    def _from_text(self, cells: Cells, guess: Guess) -> Parsed | None:
        """Numbers with padding, marks between thousands, or other words for NA among them."""
        import pyarrow.compute as pc

        if guess.mark == "." and not guess.is_grouped:
            # A column is text here too if another one had a stray word.
            gap_words: Any = packed(strings(["", *self._notation.na_strings]))
            known = pc.if_else(pc.is_in(cells, gap_words), pa.nulls(len(cells), pa.string()), cells)
            with suppress(pa.ArrowInvalid):
                if plain := self._parsed(known.cast(_arrow_type(guess, ".")), ".", []):
                    return plain
        bare: Any = pc.ascii_trim(cells, " \t")
        mark, other = guess.mark, OTHER_MARK[guess.mark]
        whole = rf"([1-9]\d{{0,2}}([{other}]\d{{3}})+|\d+)" if guess.is_grouped else r"\d+"
        pattern = rf"^-?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"
        is_number: Any = pc.match_substring_regex(bare, pattern)
        others = set(pc.unique(bare.filter(pc.invert(is_number))).to_pylist())
        gaps = sorted(map(str, others - {"", *self._notation.na_strings}))
        if gaps and (self._notation.na_is_given or not all(map(is_gap, gaps))):
            return None
        bare = pc.if_else(is_number, bare, pa.nulls(len(bare), pa.string()))
        bare = pc.replace_substring(bare, other, "") if guess.is_grouped else bare
        if pc.any(pc.match_substring_regex(bare, rf"[{mark}eE]")).as_py():
            plain = bare if mark == "." else pc.replace_substring(bare, mark, ".")
            return self._parsed(plain.cast(pa.float64()), mark, gaps)
        is_long = pc.any(pc.match_substring_regex(bare, r"\d{16}")).as_py()
        return None if is_long else self._parsed(bare.cast(pa.int64()), mark, gaps)

    def _without_padding(self, columns: list[Column]) -> list[Column]:
        """Arrow does not say which cells were quoted, so those that need to be are counted."""
        unsure = [c for c in columns if isinstance(c, Words) and self._may_be_doubtful(c)]
        are_breaks_sound = not (
            self._was_mended or any("\r" in "".join(c.distinct) for c in unsure)
        )
        if (
            unsure
            and are_breaks_sound
            and is_tidy(self._content, self._dialect, "".join(self._quotes))
        ):
            return columns
        doubtful = Counter[str]()
        for column in unsure:
            counts = zip(column.distinct, np.bincount(column.codes).tolist(), strict=True)
            doubtful.update({word: count for word, count in counts if self._is_doubtful(word)})
        if not doubtful:
            return columns
        quoted, quote, bare = self._quoted_cells(), self._dialect.quotes, {}
        for word, count in doubtful.items():
            found = quoted[word.replace(quote, quote * 2).encode()]
            has_break = "\n" in word or "\r" in word
            if found >= count and not (has_break and self._was_mended):
                bare[word] = word.replace("\r\n", "\n").replace("\r", "\n")
            elif found or has_break or word.lstrip().startswith(self._quotes):
                raise _IrregularError
            else:
                bare[word], self.was_padded = word.strip(self._dialect.padding), True
        return [
            c.respelt([*map(bare.get, c.distinct, c.distinct)]) if isinstance(c, Words) else c
            for c in columns
        ]

    def _may_be_doubtful(self, column: Words) -> bool:
        joined = "\0".join(["", *column.distinct, ""])
        padding = filter(joined.__contains__, self._dialect.padding)
        signs = (sign for mark in padding for sign in (f"\0{mark}", f"{mark}\0"))
        return any(sign in joined for sign in chain("\r\n", self._quotes, signs))

    def _quoted_cells(self) -> Counter[bytes]:
        if not self._has_quotes:
            return Counter()
        quote, inside = re.escape(self._dialect.quotes), rf"[^{re.escape(self._separator)}\r\n]"
        cell = f"{quote}(?<!{inside}{quote})((?:[^{quote}]++|{quote}{quote})*+){quote}(?!{inside})"
        return Counter(re.findall(cell.encode(), self._content))


def _arrow_type(guess: Guess, mark: str) -> pa.DataType:
    if guess.kind == "integer":
        return pa.int64()
    return pa.float64() if guess == Guess("double", mark) else pa.string()


def _words(cells: Cells) -> Words:
    coded: Any = cells.dictionary_encode().combine_chunks()
    return Words(coded.dictionary.to_pylist(), numbers_in(coded.indices).astype(np.int64))


def _has_blank_row(columns: Sequence[Column]) -> bool:
    blank = _blanks(columns[0])
    for column in columns[1:]:
        if not blank.any():
            break
        blank = blank & _blanks(column)
    return bool(blank.any())


def _blanks(column: Column) -> Mask:
    if isinstance(column, Words):
        return np.array([not word.strip() for word in column.distinct], dtype=bool)[column.codes]
    numbers: Vector = column.numbers
    return np.zeros(len(numbers), dtype=bool) if numbers.na is None else numbers.na
