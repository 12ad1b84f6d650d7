"""Give a column of words its type: by R's rules first, then by what else people write."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from formula_repl.errors import RxError, advise, listing, warn
from formula_repl.io import spellings
from formula_repl.io.cells import Column, Parsed, Report, Words
from formula_repl.io.notation import Notation
from formula_repl.values.coerce import TRUTHS, as_kind, parse_number
from formula_repl.values.core import LARGEST_INTEGER, Kind, Vector, doubles, logicals, na_vector

_PLAIN_TRUTHS = ("T", "F", "TRUE", "FALSE")
_SHORT_FORM = re.compile(r"[TF]$|0[xX]")
# A text column is reported as numbers with strays from this many numbers, and this share.
_LEAST_NUMBERS, _LEAST_SHARE = 5, 0.75


def plain_column(column: Words, notation: Notation) -> Vector | None:
    """The logicals or numbers that R would find, or None where it would keep the text."""
    words = notation.present(column)
    if all(word is None or word in _PLAIN_TRUTHS for word in words):
        return column.spread(logicals(word and TRUTHS[word] for word in words))
    numbers = _numbers(words, notation.mark)
    return numbers and column.spread(numbers)


def _numbers(words: Sequence[str | None], mark: str) -> Vector | None:
    present = [word for word in words if word is not None]
    if (parsed := spellings.plain_numbers(present, mark)) is None:
        return None
    numbers = doubles(parsed)
    if len(present) < len(words):
        is_present = np.array([word is not None for word in words])
        numbers = numbers.take_or_na(np.where(is_present, np.cumsum(is_present) - 1, -1))
    is_whole = all(map(spellings.is_whole, present))
    fits = is_whole and not (np.abs(numbers.data) > LARGEST_INTEGER).any()
    return as_kind(numbers, "integer") if fits else numbers


class Typist:
    """Types the columns of one file, which together may show what its decimal mark is."""

    def __init__(
        self, columns: Iterable[Column], notation: Notation, separator: str, report: Report
    ) -> None:
        self.notation, self.separator, self.report = notation, separator, report
        self._columns = list(columns)
        self._proven: set[str] | None = None

    def guessed(self, name: str, column: Column) -> Vector:
        if isinstance(column, Parsed):
            return self._accepted(name, column)
        if not self.notation.has_short_forms and any(map(_SHORT_FORM.match, column.distinct)):
            return self.notation.text(column)
        plain = plain_column(column, self.notation)
        if plain is None:
            return self._rewritten(name, column) or self._as_text(name, column)
        if plain.kind == "double" and self._keeps_digits(name, column):
            return self.notation.text(column)
        if self._may_be_thousands(name, plain, column):
            return self._rewritten(name, column) or self.notation.text(column)
        return plain

    def demanded(self, name: str, column: Column, kind: Kind) -> Vector:
        """The column in the kind that the caller named, which every cell must fit."""
        if isinstance(column, Parsed):
            return as_kind(self._accepted(name, column), kind)
        if kind == "character":
            return self.notation.text(column)
        words = self.notation.present(column)
        if not any(words):
            return na_vector(kind, len(column.codes))
        if kind == "logical":
            misfits = [word for word in words if word and word.strip() not in TRUTHS]
            values = logicals(word and TRUTHS.get(word.strip()) for word in words)
            typed = None if misfits else column.spread(values)
        else:
            typed = plain_column(column, self.notation) or self._rewritten(name, column)
            fits = spellings.is_whole if kind == "integer" else spellings.is_number
            misfits = [word for word in words if word and not fits(word)]
        if typed is None or typed.kind not in (kind, "integer"):
            culprit = misfits[0] if misfits else next(filter(None, words))
            row = np.argmax(column.codes == column.distinct.index(culprit)) + 1
            where = f"'{self.report.name}', column '{name}', row {row}"
            raise RxError(f'{where}: "{culprit}" cannot be read as {kind}')
        return as_kind(typed, kind)

    def _accepted(self, name: str, column: Parsed) -> Vector:
        self._note_gaps(name, column.gaps)
        if column.mark not in (None, self.notation.mark):
            self.report.assume(f'the decimal mark is "{column.mark}"')
        return column.numbers

    def _note_gaps(self, name: str, gaps: Iterable[str]) -> None:
        if spelt := listing(f'"{gap}"' for gap in sorted(gaps)):
            self.report.assume(f"{spelt} in '{name}' read as NA")

    def _keeps_digits(self, name: str, column: Words) -> bool:
        """Should this stay text, as doubles would lose its last digits?"""
        numerals = self.notation.numerals
        if numerals == "allow.loss" or max(map(len, column.distinct), default=0) < 16:
            return False
        words = [word.strip() for word in self.notation.present(column) if word]
        if max(map(len, words), default=0) < 16:
            return False
        if numerals is None:
            if are_ids := spellings.are_long_ids(words):
                self.report.assume(f"'{name}' is text, as a number cannot hold all of its digits")
            return are_ids
        lossy = next(filter(spellings.has_too_many_digits, words), None)
        if lossy and numerals == "warn.loss":
            warn(f'accuracy loss in conversion from "{lossy}" to numeric')
        return bool(lossy) and numerals == "no.loss"

    def _candidates(self, column: Words) -> list[str | None]:
        """The distinct words, with None also for other spellings of NA."""
        words = self.notation.present(column)
        if self.notation.na_is_given:
            return words
        gaps = spellings.gaps_among(filter(None, words))
        return [None if word in gaps else word for word in words] if gaps else words

    def _proven_marks(self) -> set[str]:
        """The decimal marks that some column can be read with alone."""
        if self._proven is None:
            self._proven = set()
            for column in self._columns:
                if isinstance(column, Words):
                    marks = spellings.fitting_marks([*filter(None, self._candidates(column))])
                    self._proven |= marks if len(marks) == 1 else set()
                elif column.mark:
                    self._proven.add(column.mark)
        return self._proven

    def _may_be_thousands(self, name: str, plain: Vector, column: Words) -> bool:
        """Is this a column like 1.234 whose marks may well part thousands?"""
        own = self.notation.mark
        if plain.kind != "double" or self.notation.mark_is_given or self.separator == ",":
            return False
        words = list(filter(None, self.notation.present(column)))
        marked = next((word for word in words if own in word), None)
        if marked is None or len(spellings.fitting_marks(words)) < 2:
            return False
        if proven := self._proven_marks():
            return own not in proven
        if spellings.shows_thousands(words) or self._doubts_points(words):
            return True
        if self.separator == ";" and own == ".":
            cure = self.notation.mark_argument.format(",")
            self.report.assume(f'the point in "{marked}" is a decimal one, unless you give {cure}')
        return False

    def _doubts_points(self, words: list[str]) -> bool:
        """Among semicolons, 1.234 beside 980 is as likely over a thousand as not."""
        is_unusual = self.separator == ";" and self.notation.mark == "."
        return is_unusual and spellings.has_hundreds(words)

    def _rewritten(self, name: str, column: Words) -> Vector | None:
        """Numbers with another decimal mark, marks between thousands or other words for NA."""
        # One word that is plainly text spares a look at all the others.
        first = self._candidates(Words(column.distinct[:1], column.codes[:0]))
        if not all(map(spellings.is_number, filter(None, first))):
            return None
        words = self._candidates(column)
        present = list(filter(None, words))
        if not present or (mark := self._mark_for(name, present)) is None:
            return None
        numbers = _numbers([word and spellings.plain_spelling(word, mark) for word in words], ".")
        self._note_gaps(name, set(filter(None, self.notation.present(column))).difference(present))
        if mark != self.notation.mark and any(mark in word for word in present):
            self.report.assume(f'the decimal mark is "{mark}"')
        if odd := next((w for w in present if spellings.plain_number(w, mark) is None), None):
            self.report.assume(f"\"{odd}\" in '{name}' is {spellings.plain_spelling(odd, mark)}")
        return numbers and column.spread(numbers)

    def _mark_for(self, name: str, words: list[str]) -> str | None:
        own, marks = self.notation.mark, spellings.fitting_marks(words)
        if self.notation.mark_is_given or not marks:
            return own if own in marks else None
        marked = next((word for word in words if "," in word or "." in word), None)
        if marked is None:
            return own
        is_plain = all(spellings.plain_number(word, own) is not None for word in words)
        if len(marks) > 1 and len(self._proven_marks()) == 1:
            marks = self._proven_marks()
        elif len(marks) > 1 and spellings.shows_thousands(words):
            marks = {"," if "." in marked else "."}
        elif is_plain and not (len(marks) > 1 and self._doubts_points(words)):
            return own
        if len(marks) > 1 and self.notation.expects_thousands and own not in marked:
            other = self.notation.mark_argument.format(spellings.OTHER_MARK[own])
            self.report.assume(f"'{name}' has marks between thousands, unless you give {other}")
            return own
        # Between commas, "1,2" is as likely a list as a number.
        if len(marks) == 1 and self.separator not in marks:
            return next(iter(marks))
        comma, point = map(self.notation.mark_argument.format, ",.")
        other = (
            f", and {point} for a decimal point" if "." in spellings.fitting_marks(words) else ""
        )
        advise(
            f"'{self.report.name}': \"{marked}\" in '{name}' can be read in two ways, so the"
            f" column is left as text; give {comma} for a decimal comma{other}"
        )
        return None

    def _as_text(self, name: str, column: Words) -> Vector:
        words = list(filter(None, self.notation.present(column)))
        if all(map(spellings.is_two_way_date, words)):
            self.report.assume(
                f"'{name}' is left as text, as {words[0]} may have the day or the month first"
                " (the 'format' of as.Date() settles it)"
            )
        elif strays := _strays(words):
            self.report.assume(
                f"'{name}' is text because of {listing(strays, 3)}"
                f" ('{self.notation.na_argument}' can make such cells NA)"
            )
        return self.notation.text(column)


def _strays(words: Sequence[str]) -> list[str]:
    """The few words that keep a column from being numbers."""
    sample = words[:1000]
    allowed = len(sample) - max(_LEAST_NUMBERS, math.ceil(_LEAST_SHARE * len(sample)))
    others = (word for word in spellings.unusual(sample) if parse_number(word) is None)
    if allowed < 0 or len(list(islice(others, allowed + 1))) > allowed:
        return []
    return [f'"{word}"' for word in spellings.unusual(words) if parse_number(word) is None]
