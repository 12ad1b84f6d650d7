"""Split a large, regular file in one call, making no Python strings of its numbers."""

import io
import warnings
from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from formula_repl.io.cells import Column, Words
from formula_repl.io.delimited.records import Dialect
from formula_repl.io.spellings import plain_number
from formula_repl.values.coerce import as_kind
from formula_repl.values.core import LARGEST_INTEGER, Mask, Vector

Guess = Literal["integer", "double", "character"]


class Body(NamedTuple):
    """The rows under a header, and what their first few suggest for each column."""

    content: bytes
    # The offset of the first byte under the header.
    start: int
    dialect: Dialect
    guesses: Sequence[Guess]
    mark: str
    na_strings: Sequence[str]

    def holds(self, text: str) -> bool:
        return self.content.find(text.encode(), self.start) >= 0


def read_regular(body: Body) -> list[Column] | None:
    """The columns, or None if some row needs the closer look that `records` gives."""
    separator, quotes, comment, _ = body.dialect
    quotes = "".join(quote for quote in quotes if body.holds(quote))
    is_simple = separator.strip(" ") and body.mark.isascii() and body.mark != separator
    if not is_simple or len(quotes) > 1 or (comment and body.holds(comment)):
        return None
    body = body._replace(dialect=body.dialect._replace(quotes=quotes))
    try:
        columns = _columns(body)
    except ValueError:
        return None
    doubtful = (_is_doubtful(c, body.dialect) for c in columns if isinstance(c, Words))
    is_regular = columns and not any(doubtful) and not _has_lacking_row(body, columns)
    return columns if is_regular else None


def _columns(body: Body) -> list[Column]:
    """A ValueError, pandas' or zip's, means that the rows do not fit the table."""
    table = _split(body, [place for place, g in enumerate(body.guesses) if g == "character"])
    numbers = [_numbers(table[n], g, body) for n, g in zip(table, body.guesses, strict=True)]
    texts = [place for place, column in enumerate(numbers) if column is None]
    if len(texts) > body.guesses.count("character"):
        table = _split(body, texts)
    return [_words(table[n]) if column is None else column for n, column in enumerate(numbers)]


def _split(body: Body, texts: Collection[int]) -> pd.DataFrame:
    stream = io.BytesIO(body.content)
    stream.seek(body.start)
    gaps = ["", *(gap for gap in body.na_strings if plain_number(gap, body.mark) is None)]
    options: dict[str, Any] = body.dialect.pandas_options() | {
        "dtype": dict.fromkeys(texts, object),
        "na_values": {place: gaps for place in range(len(body.guesses)) if place not in texts},
    }
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        table: pd.DataFrame = pd.read_csv(
            stream, keep_default_na=False, decimal=body.mark, **options
        )
    return table


def _numbers(cells: "pd.Series[float]", guess: Guess, body: Body) -> Vector | None:
    """None if a cell is no number, or may be a code for NA, which only its spelling settles."""
    codes = [n for gap in body.na_strings if (n := plain_number(gap, body.mark)) is not None]
    if cells.dtype.kind not in "if" or (codes and cells.isin(codes).any()):
        return None
    data = cells.to_numpy(np.float64)
    na = np.isnan(data)
    numbers = Vector("double", data, na if na.any() else None)
    # pandas makes doubles of integers with gaps.
    is_whole = cells.dtype.kind == "i" or (guess == "integer" and na.any())
    is_whole = is_whole and not ((np.abs(data) > LARGEST_INTEGER) | (np.floor(data) < data)).any()
    return as_kind(numbers, "integer") if is_whole else numbers


def _words(cells: "pd.Series[str]") -> Words:
    codes, distinct = pd.factorize(cells)
    return Words(distinct.tolist(), codes.astype(np.int64))


def _is_doubtful(column: Words, dialect: Dialect) -> bool:
    """Might a quote be unclosed or misplaced, or a stray space need stripping?"""
    joined = "\0".join(column.distinct)
    if any(mark in joined for mark in "\n\r" + dialect.quotes):
        return True
    return dialect.strips and any(word != word.strip() for word in column.distinct)


def _has_lacking_row(body: Body, columns: Sequence[Column]) -> bool:
    """Is a row all blank, or short? pandas pads a short row, so the separators are counted."""
    if not (blank := _blanks(columns[-1])).any():
        return False
    separator = body.dialect.separator
    texts = (column for column in columns if isinstance(column, Words))
    quoted = sum(np.array([w.count(separator) for w in c.distinct])[c.codes].sum() for c in texts)
    parting = body.content.count(separator.encode(), body.start) - quoted
    is_short = parting != len(blank) * (len(columns) - 1)
    return bool(is_short or np.all([_blanks(column) for column in columns], axis=0).any())


def _blanks(column: Column) -> Mask:
    if isinstance(column, Words):
        return np.array([not word for word in column.distinct])[column.codes]
    return np.zeros(len(column), dtype=bool) if column.na is None else column.na
