"""C-style formatting of numbers and text: `sprintf` and `formatC`."""

import math
import re
from collections.abc import Iterator
from itertools import count
from typing import Literal, NamedTuple

import numpy as np

from formula_repl.digits import format_number, significance
from formula_repl.errors import RxError, warn
from formula_repl.library.base.text.paste import texts_of
from formula_repl.printing.layout import Side, pad, pad_all
from formula_repl.printing.values.marks import PLAIN, Marks
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_kind, as_vector, text_items
from formula_repl.values.core import Ints, Vector, strings
from formula_repl.values.extract import element_attributes, elements_at

_SPECIFIER = re.compile(r"%(?:(\d+)\$)?([-+ 0#]*)(\*|\d{1,4})?(?:\.(\*|\d{0,4}))?(.?)", re.DOTALL)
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

    def numbers(self, numbers: list[float | None]) -> list[str]:
        specifier, is_whole = self.specifier, self.letter in _WHOLE_LETTERS
        return [
            specifier % (int(number) if is_whole else number)
            if number is not None and math.isfinite(number)
            else self._not_finite(number)
            for number in numbers
        ]

    def _not_finite(self, number: float | None) -> str:
        sign = "+" if "+" in self.flags and number == math.inf else " " * (" " in self.flags)
        return self.padded(sign * (number != -math.inf) + format_number(number))


@builtin("sprintf", "gettextf")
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
    results = np.empty(total, dtype=object)
    for place, template in enumerate(fmt.items() if total else ()):
        if template is not None:
            results[place :: len(fmt)] = arguments.fill(template, np.arange(place, total, len(fmt)))
    if total and (unused := len(dots) - len(arguments.used)):
        words = "one argument" if unused == 1 else "arguments"
        warn(f"{words} not used by format '{fmt.data[0]}'")
    return strings(results)


class _Arguments:
    def __init__(self, context: Context, vectors: list[Vector]) -> None:
        self.context, self.vectors = context, vectors
        self.used: set[int] = set()

    def fill(self, template: str, rows: Ints) -> list[str]:
        """The template filled from each of these rows, a field at a time."""
        turns, done = count(), 0
        columns: list[list[str]] = []
        for match in _SPECIFIER.finditer(template):
            columns += [
                [template[done : match.start()]] * len(rows),
                self._texts(match, turns, rows),
            ]
            done = match.end()
        columns.append([template[done:]] * len(rows))
        return list(map("".join, zip(*columns, strict=True)))

    def _argument(self, place: int, rows: Ints) -> Vector:
        if not 0 <= place < len(self.vectors):
            raise RxError("too few arguments", hint="Write a percent sign as %%.")
        self.used.add(place)
        vector = self.vectors[place]
        return vector.take(rows % len(vector)).with_attrs(element_attributes(vector))

    def _sizes(self, written: str | None, turns: Iterator[int], rows: Ints) -> list[int | None]:
        if written == "*":
            return as_kind(self._argument(next(turns), rows), "integer").items()
        return [None if written is None else int(written or 0)]

    def _texts(self, match: re.Match[str], turns: Iterator[int], rows: Ints) -> list[str]:
        position, flags, width, precision, letter = match.groups()
        if letter == "%":
            return ["%"] * len(rows)
        if not letter or letter not in "feEgGs" + _WHOLE_LETTERS:
            hint = "Write a percent sign as %%."
            raise RxError(f"unrecognised format specification '{match[0]}'", hint=hint)
        widths, precisions = (self._sizes(size, turns, rows) for size in (width, precision))
        values = self._argument(int(position) - 1 if position else next(turns), rows)
        fields = [
            _Field(flags, widths[row % len(widths)] or 0, precisions[row % len(precisions)], letter)
            for row in range(max(len(widths), len(precisions)))
        ]
        if len(fields) == 1:
            return self._converted(fields[0], values)
        singles = (elements_at(values, np.array([row])) for row in range(len(rows)))
        return [self._converted(*pair)[0] for pair in zip(fields, singles, strict=True)]

    def _converted(self, field: _Field, values: Vector) -> list[str]:
        specifier = field.specifier
        if field.letter == "s":
            texts = texts_of(self.context, values)
            is_plain = specifier == "%s"
            return texts if is_plain else list(map(field.string, texts))
        if values.kind == "list":
            values = as_kind(values, "double")
        if values.kind == "character":
            raise RxError(f"invalid format '{specifier}'; use format %s for character objects")
        if field.letter in _WHOLE_LETTERS and (values.data[np.isfinite(values.data)] % 1).any():
            raise RxError(
                f"invalid format '{specifier}'; use format %f, %e, %g or %a for numeric objects"
            )
        return field.numbers(values.items())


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
    finite = numbers.data[is_finite].tolist()
    is_figures = field.letter == "fg"
    texts[is_finite] = (
        [_to_figures(n, field) for n in finite] if is_figures else field.numbers(finite)
    )
    texts[~is_finite] = _in_one_width(text_items(numbers.take(~is_finite)), field)
    return list(texts)


def _to_figures(number: float, field: _Field) -> str:
    if not number:
        return "0"
    wanted = min(field.precision or 1, _WIDEST_FIELD)
    exponent, figures = significance(number, wanted)
    decimals = max((wanted if "#" in field.flags else figures) - exponent - 1, 0)
    return field._replace(precision=decimals, letter="f").numbers([number])[0]


def _marked(text: str, marks: Marks, field: _Field) -> str:
    """Marks take up the padding before they widen the field."""
    marked = marks.apply(text)
    return text if marked == text else field.padded(marked.strip())
