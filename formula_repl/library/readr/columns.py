"""readr's column types: how they are asked for, guessed and parsed."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, listing, warn
from formula_repl.io.cells import Column, Parsed, Words
from formula_repl.io.column_types import Typist
from formula_repl.io.spellings import OTHER_MARK, is_code, is_whole, plain_number, shapes_of
from formula_repl.library.base.dates.parsing import read_times
from formula_repl.library.base.text.matching import first_groups
from formula_repl.library.base.text.regex_dialects import compile_pattern
from formula_repl.library.base.text.text_vectors import changed_whole
from formula_repl.runtime.builtins.converters import Dots, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.clock import DAY
from formula_repl.values.coerce import as_kind, text_items
from formula_repl.values.combine import match_positions
from formula_repl.values.core import (
    LARGEST_INTEGER,
    Floats,
    Value,
    Vector,
    doubles,
    list_of,
    logicals,
    masked,
    scalar,
    strings,
)
from formula_repl.values.distinct import for_distinct
from formula_repl.values.factor import Factor
from formula_repl.values.times import dates, times

_LETTERS = {
    "c": "character",
    "d": "double",
    "i": "integer",
    "l": "logical",
    "n": "number",
    "f": "factor",
    "D": "date",
    "T": "datetime",
    "?": "guess",
    "_": "skip",
    "-": "skip",
}
_TRUTHS = {"t": True, "true": True, "f": False, "false": False}
# The sign of -$45, -€ 3 or -USD 7 belongs to the number.
_SIGNED_AMOUNT = re.compile(r"(?<!\w)-\s*(?:[A-Z]{0,3}[$¢-¥₠-⃀]|[A-Z]{3}|kr\.?)?\s*(?=[\d.,])")
_NUMBER = r"-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_PLAIN_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\dZ?)?")
_DATE = re.compile(r"\d{4}([-/])\d\d\1\d\d")
_DATE_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[-+]\d\d(:?\d\d)?)?)?")


class Collector(NamedTuple):
    """How one column is to be read."""

    type: str = "guess"
    format: str = ""
    levels: list[str] | None = None
    ordered: bool = False

    @classmethod
    def from_value(cls, value: Value) -> "Collector":
        """From what a col_*() function returns, or from a letter or name for a type."""
        if not isinstance(value, Vector) or value.kind != "character" or len(value) != 1:
            raise RxError('a column type must be a letter such as "d", or like col_double()')
        name = _LETTERS.get(value.data[0], value.data[0])
        if name not in _LETTERS.values():
            raise RxError(f'unknown column type "{name}"', hint=f"Use {listing(_LETTERS)}.")
        levels, format = value.attr("levels"), value.attr("format")
        return cls(
            name,
            "".join(text_items(format)) if format else "",
            text_items(levels) if levels else None,
            "ordered" in value.attrs,
        )


def collectors_for(col_types: Vector | None, names: list[str]) -> list[Collector]:
    if col_types is None:
        return [Collector()] * len(names)
    given = list(col_types.data) if col_types.kind == "list" else _letters(col_types)
    by_name = dict(zip(col_types.names or (), given, strict=False))
    fallback = by_name.pop(".default", None) or col_types.attrs.get("default", scalar("guess"))
    if by_name or not given or col_types.names:
        if unknown := [name for name in by_name if name not in names]:
            warn(f"'col_types' names columns that do not exist: {listing(unknown)}")
        given = [by_name.get(name, fallback) for name in names]
    if len(given) != len(names):
        raise RxError(f"'col_types' has {len(given)} types for {len(names)} columns")
    return list(map(Collector.from_value, given))


def _letters(col_types: Vector) -> list[Value]:
    texts = text_items(col_types)
    return list(map(scalar, texts if col_types.names else "".join(texts)))


def collected(typist: Typist, name: str, column: Column, collector: Collector) -> Vector:
    if isinstance(column, Parsed):
        return typist.demanded(name, column, "double")
    words = typist.notation.without_na(column.distinct)
    if collector.type == "guess":
        return _guessed(typist, name, column, words)
    values = _parsed(words, collector, typist.notation.mark)
    lost = zip(words, values.missing().tolist(), strict=True)
    if misfits := [f'"{word}"' for word, is_lost in lost if word and is_lost and word != "NaN"]:
        warn(f"in '{name}', {listing(misfits, 3)} cannot be read as {collector.type}, and gave NA")
    return column.spread(values)


def _guessed(typist: Typist, name: str, column: Words, words: list[str | None]) -> Vector:
    present = list(filter(None, words))
    if all(word.lower() in _TRUTHS for word in present):
        kind = "logical"
    elif _all_like(_DATE, present):
        kind = "date"
    elif _all_like(_DATE_TIME, present):
        kind = "datetime"
    elif any(is_code(word) for word in present if word[0] == "0"):
        kind = "character"
    else:
        typed = typist.guessed(name, column)
        return as_kind(typed, "double") if typed.kind == "integer" else typed
    values = _parsed(words, Collector(kind), typist.notation.mark)
    # A day that does not exist, such as 30 February, leaves the column as text.
    is_whole_read = np.count_nonzero(~values.missing()) >= len(present)
    return column.spread(values if is_whole_read else strings(words))


def _all_like(pattern: re.Pattern[str], words: list[str]) -> bool:
    """Does a pattern that names no digit fit every word?"""
    return all(map(pattern.fullmatch, words[:1])) and all(map(pattern.fullmatch, shapes_of(words)))


def _parsed(words: list[str | None], collector: Collector, mark: str) -> Vector:
    """A value for each word, and NA where it does not fit the type."""
    match collector.type:
        case "logical":
            truths = _TRUTHS | {"1": True, "0": False}
            return logicals(truths.get((word or "").lower()) for word in words)
        case "double":
            return doubles(plain_number(word or "", mark) for word in words)
        case "integer":
            return as_kind(doubles(_whole(word or "") for word in words), "integer")
        case "number":
            return _first_numbers(strings(words), mark)
        case "date":
            return dates(np.floor(_seconds(words, collector.format) / DAY))
        case "datetime":
            return times(_seconds(words, collector.format), "UTC")
        case "factor":
            levels = collector.levels or [word for word in words if word is not None]
            places = {level: place for place, level in enumerate(levels)}
            codes = np.array([-1 if w is None else places.get(w, -1) for w in words], np.int64)
            return Factor(codes, levels, collector.ordered).to_value()
    return strings(words)


def _whole(word: str) -> float | None:
    return float(word) if is_whole(word) and abs(float(word)) <= LARGEST_INTEGER else None


def _first_numbers(texts: Vector, mark: str) -> Vector:
    def bare(text: str) -> str:
        text = text.replace(OTHER_MARK[mark], "").replace("−", "-").replace(mark, ".")
        return _SIGNED_AMOUNT.sub("-", text) if "-" in text else text

    [found] = first_groups(compile_pattern(_NUMBER, perl=True), changed_whole(bare, texts), [0])
    return as_kind(found, "double")


def _seconds(words: list[str | None], format: str) -> Floats:
    if format:
        return read_times(strings(words), [format], "UTC")
    if _all_like(_PLAIN_MOMENT, list(filter(None, words))):
        # numpy reads these all at once, and refuses them all if one does not exist.
        with suppress(ValueError):
            moments = np.array(
                [word.rstrip("Z") if word else "" for word in words], "datetime64[s]"
            )
            return np.where(moments >= np.datetime64("0001"), moments.astype(np.int64), np.nan)
    return np.array([_iso_seconds(word or "") for word in words], dtype=np.float64)


def _iso_seconds(word: str) -> float:
    try:
        moment = datetime.fromisoformat(word.replace("/", "-"))
    except ValueError:
        return np.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def locale_settings(locale: Vector | None) -> dict[str, str]:
    return dict(zip(locale.names or (), text_items(locale), strict=False)) if locale else {}


@builtin("parse_number", snake_case=True)
def parse_number(x: Vector, na: Strings | None = None, locale: Vector | None = None) -> Vector:
    """The first number in each string, whatever stands around it or between its thousands.

    > parse_number(c("$1,200.50", "35%"))
    [1] 1200.5   35.0
    """
    if x.is_numeric:
        # A column such as "1,200.50" is already numbers when our readers give it.
        return as_kind(x.bare(), "double")
    if x.kind != "character":
        raise RxError("'x' of parse_number() must be text")
    mark = locale_settings(locale).get("decimal_mark", ".")
    numbers = for_distinct(lambda texts: _first_numbers(texts, mark), x.bare())
    if not na:
        return numbers
    return masked(
        "double", numbers.data, numbers.missing() | (match_positions(x, strings(na)) >= 0)
    )


@builtin("cols", "cols_only", snake_case=True)
def cols(context: Context, dots: Dots, _default: Value | None = None) -> Vector:
    """The types of some columns, for `col_types`. cols_only leaves out the others.

    > names(read_csv("a,b\\n1,2", col_types = cols_only(b = "i")))
    [1] "b"
    """
    fallback = scalar("skip") if context.name == "cols_only" else _default
    return list_of(dots.values, dots.names).with_attr("default", fallback)


@builtin(
    "col_double",
    "col_integer",
    "col_number",
    "col_logical",
    "col_character",
    "col_skip",
    "col_guess",
)
def col_plain(context: Context) -> str:
    """A column's type, for `cols`.

    > class(read_csv("a\\n1", col_types = cols(a = col_integer()))$a)
    [1] "integer"
    """
    return context.name.removeprefix("col_")


@builtin("col_date", "col_datetime")
def col_date(context: Context, format: str = "") -> Vector:
    """A column of dates or of times in UTC, written year first unless `format` says otherwise.

    > read_csv("a\\n03/04/2025", col_types = cols(a = col_date("%d/%m/%Y")))$a
    [1] "2025-04-03"
    """
    return scalar(context.name.removeprefix("col_")).with_attr("format", scalar(format))


@builtin("col_factor")
def col_factor(levels: Strings | None = None, ordered: bool = False) -> Vector:
    """A factor column. Its levels come in the order that the rows meet them, unless given.

    > levels(read_csv("a\\nz\\ny", col_types = cols(a = col_factor()))$a)
    [1] "z" "y"
    """
    collector = scalar("factor").with_attr("levels", None if levels is None else strings(levels))
    return collector.with_attr("ordered", scalar(True) if ordered else None)
