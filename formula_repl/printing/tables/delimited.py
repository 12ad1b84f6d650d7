"""A data frame as lines of delimited text."""

import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from formula_repl.values.coerce import as_text
from formula_repl.values.core import (
    NumberLabels,
    Vector,
    doubles_or_na,
    masked,
    object_array,
    scalar,
    strings,
)
from formula_repl.values.distinct import for_distinct
from formula_repl.values.packed import Packed, as_one_text, collapsed, is_long, numbers_as_text
from formula_repl.values.texts import double_texts, laid_out, pasted, patched, with_na_as

# Text for some rows of a column.
Speller = Callable[[Vector], Vector]
_BLOCK_ROWS = 100_000
_POINT_ZERO = re.compile(r"\.0\b")


def delimited_lines(
    columns: Sequence[Vector], spellers: Sequence[Speller], separator: str, end: str
) -> Iterator[str]:
    """The rows, a block at a time, so that only one block's cells exist as text."""
    height = len(columns[0]) if columns else 0
    edges = np.linspace(0, height, -(-height // _BLOCK_ROWS) + 1).astype(int).tolist()
    for rows in map(slice, edges, edges[1:]):
        cells = [spell(column.take(rows)) for spell, column in zip(spellers, columns, strict=True)]
        yield collapsed(pasted(cells, separator), end) + end


def plain_cells(column: Vector, na: str, mark: str, scipen: int) -> Vector:
    """Logicals and numbers as `write.table` gives them: each double alone, to 15 digits."""
    if column.kind != "double":
        return with_na_as(as_text(column), na)
    return with_na_as(_marked(double_texts(doubles_or_na(column.data), scipen), mark), na)


def shortest_cells(column: Vector, na: str, mark: str) -> Vector:
    """Logicals and numbers as readr gives them: the fewest digits that read back exactly."""
    if column.kind != "double":
        return with_na_as(as_text(column), na)
    numbers, is_missing = column.data, column.missing()
    if is_long(numbers):
        texts: Vector = Packed(numbers_as_text(numbers), None)
    else:
        texts = as_one_text(lambda text: _POINT_ZERO.sub("", text), laid_out("%r", column))
    size = np.abs(numbers)
    if (is_odd := ((size < 1e-3) & (size != 0)) | (size >= 1e9)).any():
        texts = patched(texts, is_odd, strings(map(_shortest, numbers[is_odd].tolist())))
    texts = _marked(texts, mark)
    return patched(texts, is_missing, scalar(na)) if is_missing.any() else texts


def _shortest(number: float) -> str:
    if 1e-3 <= abs(number) < 1e15:
        return repr(number).removesuffix(".0")
    text = np.format_float_scientific(number, trim="-", exp_digits=1)
    return text.replace("+", "").replace("inf", "Inf")


def _marked(texts: Vector, mark: str) -> Vector:
    return texts if mark == "." else as_one_text(lambda text: text.replace(".", mark), texts)


def quoted(text: str, escape: str = '"') -> str:
    return '"' + text.replace('"', escape + '"') + '"'


def quoted_cells(column: Vector, na: str, quote: Callable[[str], str], marks: str = '"') -> Vector:
    """`quote` treats alike all the text that holds none of the marks."""

    def cells(texts: Vector) -> Vector:
        joined = "" if isinstance(texts, NumberLabels) and marks == '"' else collapsed(texts, "")
        if any(mark in joined for mark in marks):
            return masked("character", object_array([*map(quote, texts.data.tolist())]), texts.na)
        before, _, after = quote("\0").partition("\0")
        return pasted([scalar(before), texts, scalar(after)], na=texts.na) if before else texts

    return for_distinct(lambda texts: with_na_as(cells(texts), na), column)
