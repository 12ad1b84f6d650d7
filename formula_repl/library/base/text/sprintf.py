"""C-style formatting of numbers and text: `sprintf` and `formatC`."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from typing import Literal, NamedTuple

import numpy as np

from formula_repl.digits import format_number, significance
from formula_repl.errors import RxError, warn
from formula_repl.library.base.text import quick
from formula_repl.library.base.text.text_vectors import for_each_setting, map_text, text_of
from formula_repl.printing.layout import Side, pad, pad_all
from formula_repl.printing.values.marks import PLAIN, Marks
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import Evaluator
from formula_repl.values.coerce import as_kind, as_vector, text_items
from formula_repl.values.combine import recycle
from formula_repl.values.core import (
    Ints,
    Scalar,
    Vector,
    integers,
    object_array,
    scalar,
    strings,
)
from formula_repl.values.distinct import for_distinct, often_repeats
from formula_repl.values.extract import element_attributes, elements_at
from formula_repl.values.held import Held, single_text
from formula_repl.values.texts import laid_out, pasted, patched, with_na_as

_SPECIFIER = re.compile(r"%(?:(\d+)\$)?([-+ 0#]*)(\*|\d{1,4})?(?:\.(\*|\d{0,4}))?(.?)", re.DOTALL)
_PLAIN_FIELD = re.compile(r"%[-+ 0]*\d{0,3}(?:\.\d{1,3})?[dfeEgGs]")
_WHOLE_LETTERS = "dixXo"
_WIDEST_FIELD = 8192
_USUAL_DIGITS = 4


class _Field(NamedTuple):
    """One conversion, such as %-8.2f. A negative width sets the text to the left."""

    flags: str
    width: int
    precision: int | None
    letter: str

    @property
    def specifier(self) -> str:
        if max(abs(self.width), self.precision or 0) > _WIDEST_FIELD:
            raise RxError(f"a field cannot be wider than {_WIDEST_FIELD} characters")
        decimals = "" if self.precision is None or self.precision < 0 else f".{self.precision}"
        return f"%{self.flags}{self.width or ''}{decimals}{self.letter}"

    @property
    def side(self) -> Side:
        return "left" if "-" in self.flags or self.width < 0 else "right"

    def padded(self, text: str) -> str:
        return pad(text, abs(self.width), self.side)

    def string(self, text: str) -> str:
        """As in C, the width counts bytes."""
        text = text[: self.precision]
        room = " " * (abs(self.width) - len(text.encode()))
        return text + room if self.side == "left" else room + text

    def numbers(self, numbers: Vector) -> Vector:
        is_odd = ~np.isfinite(numbers.data) if numbers.kind == "double" else numbers.missing()
        has_odd = np.count_nonzero(is_odd)
        plain = np.where(is_odd, 0, numbers.data) if has_odd else numbers.data
        if self.letter in "xXo" and numbers.kind == "double":
            plain = object_array(list(map(int, plain)))
        texts = laid_out(self.specifier, Vector(numbers.kind, plain))
        if not has_odd:
            return texts
        return patched(texts, is_odd, strings(map(self._not_finite, numbers.take(is_odd).items())))

    def _not_finite(self, number: float | None) -> str:
        sign = "+" if "+" in self.flags and number == math.inf else " " * (" " in self.flags)
        return self.padded(sign * (number != -math.inf) + format_number(number))


@lru_cache(maxsize=256)
def _plain_letters(template: str) -> str | None:
    """Each field's letter, if Python's % reads the template as R does."""
    fields = [field for field in _SPECIFIER.finditer(template) if field[0] != "%%"]
    is_plain = all(_PLAIN_FIELD.fullmatch(field[0]) for field in fields)
    return "".join(field[5] for field in fields) if is_plain else None


def _quick_sprintf(evaluator: Evaluator, fmt: Held, *given: Held) -> Held | None:
    template = single_text(fmt)
    if template is None or (letters := _plain_letters(template)) is None:
        return None
    if len(letters) != len(given):
        return None
    items: list[object] = []
    for letter, x in zip(letters, given, strict=True):
        if letter == "s":
            # A width counts bytes.
            if (x := quick.spelt(evaluator, x)) is None or not x.isascii():
                return None
        elif type(x) not in (int, float) or not math.isfinite(x) or (letter == "d" and x % 1):
            return None
        items.append(x)
    return Scalar("character", template % tuple(items))


@builtin("sprintf", "gettextf", quick=_quick_sprintf)
def sprintf(context: Context, fmt: Vector, dots: Dots) -> Vector:
    """Fill a template: %d for whole numbers, %f, %e and %g for others, %s for anything.

    > sprintf("%s = %.2f", c("a", "b"), c(1, 2.345))
    [1] "a = 1.00" "b = 2.35"
    """
    if fmt.kind != "character":
        raise RxError("'fmt' is not a character vector")
    arguments = _Arguments(context, list(map(as_vector, dots.values)))
    lengths = [len(fmt), *map(len, dots.values)]
    total = max(lengths) if min(lengths) else 0
    if total and len(fmt) == 1:
        result = arguments.fill(np.arange(total), fmt.items()[0])
    else:
        result = for_each_setting(arguments.fill, [fmt], total)
    if total and (unused := len(dots) - len(arguments.used)):
        words = "one argument" if unused == 1 else "arguments"
        warn(f"{words} not used by format '{fmt.data[0]}'")
    return result


def _size(written: str | None) -> int | None:
    return None if written is None else int(written or 0)


class _Arguments:
    def __init__(self, context: Context, vectors: list[Vector]) -> None:
        self.context, self.vectors = context, vectors
        self.used: set[int] = set()

    def fill(self, rows: Ints, template: str | None) -> Vector:
        """The template filled from each of these rows, a field at a time."""
        template, turns, done = "NA" if template is None else template, count(), 0
        columns: list[Vector] = []
        for match in _SPECIFIER.finditer(template):
            if between := template[done : match.start()]:
                columns.append(scalar(between))
            columns.append(self._texts(match, turns, rows))
            done = match.end()
        if template[done:] or not columns:
            columns.append(scalar(template[done:]))
        return recycle(columns[0] if len(columns) == 1 else pasted(columns), len(rows))

    def _argument(self, place: int, rows: Ints) -> Vector:
        if not 0 <= place < len(self.vectors):
            raise RxError("too few arguments", hint="Write a percent sign as %%.")
        self.used.add(place)
        vector = self.vectors[place]
        own = (
            vector if len(rows) == len(vector) == rows[-1] + 1 else vector.take(rows % len(vector))
        )
        return own.with_attrs(element_attributes(vector))

    def _texts(self, match: re.Match[str], turns: Iterator[int], rows: Ints) -> Vector:
        position, flags, width, precision, letter = match.groups()
        if letter == "%":
            return scalar("%")
        if not letter or letter not in "feEgGs" + _WHOLE_LETTERS:
            hint = "Write a percent sign as %%."
            raise RxError(f"unrecognised format specification '{match[0]}'", hint=hint)
        sizes = [
            as_kind(self._argument(next(turns), rows), "integer") if size == "*" else None
            for size in (width, precision)
        ]
        values = self._argument(int(position) - 1 if position else next(turns), rows)
        if sizes == [None, None]:
            field = _Field(flags, int(width or 0), _size(precision), letter)
            return self._converted(field, values)

        def converted(own: Ints, wide: int | None, decimals: int | None) -> Vector:
            field = _Field(flags, wide or 0, decimals, letter)
            return self._converted(field, elements_at(values, own))

        pairs = zip(sizes, (width, precision), strict=True)
        settings = [given or integers([_size(written)]) for given, written in pairs]
        return for_each_setting(converted, settings, len(rows))

    def _converted(self, field: _Field, values: Vector) -> Vector:
        specifier = field.specifier
        if field.letter == "s":
            texts = with_na_as(text_of(self.context, values))
            return texts if specifier == "%s" else map_text(field.string, texts)
        if values.kind == "list":
            values = as_kind(values, "double")
        if values.kind == "character":
            raise RxError(f"invalid format '{specifier}'; use format %s for character objects")
        must_be_whole = field.letter in _WHOLE_LETTERS and values.kind == "double"
        if must_be_whole and (values.data[np.isfinite(values.data)] % 1).any():
            raise RxError(
                f"invalid format '{specifier}'; use format %f, %e, %g or %a for numeric objects"
            )
        # Zero and minus zero are equal, but are not written alike.
        if not often_repeats(values) or np.signbit(values.data[values.data == 0]).any():
            return field.numbers(values)
        return for_distinct(field.numbers, values)


@builtin("formatC")
def format_c(
    x: Vector,
    digits: int | None = None,
    width: int | None = None,
    format: Literal["d", "f", "e", "E", "g", "G", "fg", "s", "x", "X", "o"] | None = None,
    flag: str = "",
    mode: Literal["double", "integer", "character"] | None = None,
    big_mark: str = "",
    *,
    decimal_mark: str = ".",
    zero_print: str | None = None,
    drop0trailing: bool = False,
) -> Vector:
    """Write each number on its own, in one of C's formats or as "fg": fixed, to `digits` figures.

    > formatC(c(3.14159, 1234.5), format = "f", digits = 2, big.mark = ",")
    [1] "3.14"     "1,234.50"
    """
    if x.kind == "list" or flag.strip("-+ 0#"):
        raise RxError("formatC() needs an atomic vector, and flags from among - + 0 # and space")
    letter = format or {"double": "g", "character": "s"}.get(mode or x.kind, "d")
    is_text = x.kind == "character" or letter == "s"
    if not width and digits is not None and not is_text:
        width = digits + (width is None)
    precision = _USUAL_DIGITS if digits is None else digits
    field = _Field(flag, width or 0, None if letter in _WHOLE_LETTERS else precision, letter)
    if is_text or (x.kind == "logical" and format is None):
        texts = _in_one_width(text_items(x), field)
    else:
        marks = Marks(big_mark, decimal_mark, drop0trailing, zero_print)
        texts = _c_numbers(x, field)
        texts = texts if marks == PLAIN else [_marked(text, marks, field) for text in texts]
    return strings(texts).with_attrs(x.only("names", "dim", "dimnames"))


def _in_one_width(texts: list[str], field: _Field) -> list[str]:
    return pad_all(texts, field.side, min(abs(field.width), _WIDEST_FIELD))


def _c_numbers(x: Vector, field: _Field) -> list[str]:
    """Each finite number is written on its own. The rest share a width."""
    numbers = as_kind(x.bare(), "double")
    is_finite, texts = np.isfinite(numbers.data), np.empty(len(x), dtype=object)
    finite = numbers.take(is_finite)
    if field.letter == "fg":
        texts[is_finite] = [_to_figures(number, field) for number in finite.items()]
    else:
        texts[is_finite] = field.numbers(finite).data
    texts[~is_finite] = _in_one_width(text_items(numbers.take(~is_finite)), field)
    return list(texts.tolist())


def _to_figures(number: float, field: _Field) -> str:
    if not number:
        return "0"
    wanted = min(field.precision or 1, _WIDEST_FIELD)
    exponent, figures = significance(number, wanted)
    decimals = max((wanted if "#" in field.flags else figures) - exponent - 1, 0)
    return field._replace(precision=decimals, letter="f").specifier % number


def _marked(text: str, marks: Marks, field: _Field) -> str:
    """Marks take up the padding before they widen the field."""
    marked = marks.apply(text)
    return text if marked == text else field.padded(marked.strip())
