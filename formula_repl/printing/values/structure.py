"""What `str` shows: a line for a value's type and first elements, then its parts, set in."""

from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.rounding import significant
from formula_repl.printing.layout import display_width, pad_all, shortened
from formula_repl.printing.style import Style
from formula_repl.printing.values.any_value import environment_text
from formula_repl.printing.values.calendar import time_texts
from formula_repl.printing.values.cells import cell_texts
from formula_repl.printing.values.marks import Marks
from formula_repl.printing.values.tibble_cells import type_name
from formula_repl.syntax.deparse import deparse
from formula_repl.values.coerce import as_text, text_items
from formula_repl.values.core import NULL, Value, Vector, is_list, strings
from formula_repl.values.environment import Environment, Function
from formula_repl.values.extract import elements_at
from formula_repl.values.frame import is_frame
from formula_repl.values.labelled import is_labelled
from formula_repl.values.matrix import row_count
from formula_repl.values.times import is_moment

_TYPES = {"logical": "logi", "integer": "int", "double": "num", "character": "chr"}
_LEVELS_ROOM = 13
_LONGEST_STRING = 128
_TRUNCATED = "| __truncated__"
_USUAL_LENGTH = 4


class Outline(NamedTuple):
    style: Style
    # A function's parameters as code.
    parameters_of: Callable[[Function], str]
    # How many elements to show, before scaling by type. None fills the line with strings.
    vector_length: int | None = None
    max_level: int | None = None
    list_length: int = 99
    give_attr: bool = True
    give_length: bool = True
    level: int = 0
    indent: str = " "

    def lines(self, x: Value) -> Iterator[str]:
        """The first line continues that of whatever holds x."""
        yield self._headline(x)
        if self.max_level is not None and self.level >= self.max_level and is_list(x):
            return
        if isinstance(x, Vector) and x.kind == "list" and not x.inherits("expression"):
            yield from self._parts(x)
        hidden = _described_attributes(x)
        is_formula = bool(x.classes) and not isinstance(x, Vector)
        outline = self._replace(indent=self.indent + " .." * is_formula)
        for name, attribute in x.attrs.items() if self.give_attr else ():
            if name not in hidden and is_labelled(x):
                label = f"@ {name:<{max(map(len, x.attrs.keys() - hidden))}}:"
                slots = self._replace(indent=f" {self.indent}" if self.level else self.indent)
                yield from slots._nested(label, attribute, give_length=True)
            elif name not in hidden:
                yield from outline._nested(f'- attr(*, "{name}")=', attribute, give_length=True)

    def _nested(self, label: str, x: Value, *, give_length: bool) -> Iterator[str]:
        inner = self._replace(
            vector_length=self._count(1),
            give_length=give_length,
            level=self.level + 1,
            indent=self.indent + " ..",
        )
        first, *rest = inner.lines(x)
        yield from (self.indent + label + first, *rest)

    def _parts(self, x: Vector) -> Iterator[str]:
        names = pad_all(text_items(x.name_vector or strings([""] * len(x))), "left")
        is_plain_frame = is_frame(x) and not x.inherits("tbl_df") and not self.level
        for place, name in enumerate(names[: self.list_length]):
            give_length = self.give_length and not is_plain_frame
            yield from self._nested(f"$ {name}:", x.element(place), give_length=give_length)
        if len(x) > self.list_length:
            yield f"{self.indent} [list output truncated]"

    def _headline(self, x: Value) -> str:
        if x is NULL:
            return " NULL"
        if isinstance(x, Function):
            return f"function ({self.parameters_of(x)})  "
        if isinstance(x, Environment):
            return environment_text(x) + " "
        if not isinstance(x, Vector):
            return _code_headline(x)
        if x.kind == "list":
            return _list_headline(x)
        if x.inherits("factor"):
            return self._factor(x)
        if x.inherits("ts") and x.is_numeric and "tsp" in x.attrs:
            return self._series(x)
        if is_labelled(x):
            codes = cell_texts(x.take(slice(self.style.width // 3)), self.style)
            head = f" {type_name(x)} [1:{len(x)}] {', '.join(codes)}"
            return shortened(head, self.style.width - 1)
        return self._moments(x) if is_moment(x) else self._atomic(x)

    def _count(self, scale: float) -> int:
        return round(scale * (_USUAL_LENGTH if self.vector_length is None else self.vector_length))

    def _atomic(self, x: Vector) -> str:
        own_class = f" '{x.classes[0]}'" if x.classes else ""
        head = f"{own_class} {'Named ' * ('names' in x.attrs)}{_TYPES[x.kind]}"
        if not len(x) and x.dim is None:
            return head + ("(0) " if self.give_length else " ")
        if x.dim is not None:
            extents = ", ".join({0: "0 ", 1: "1"}.get(size, f"1:{size}") for size in x.dim)
            head += f"{' ' * bool(len(x))}[{extents}{'(1d)' * (len(x.dim) == 1)}]"
        elif len(x) > 1:
            head += f" [1:{len(x)}]" if self.give_length else " "
        return f"{head} {_first_of(self._elements(x, head), len(x))}"

    def _series(self, x: Vector) -> str:
        extents = ", ".join(f"1:{size}" for size in x.dim or [len(x)])
        start, end, _ = self._numbers(x.attr("tsp") or x)
        head = f" Time-Series {f'[{extents}]' if self.give_length else ''} from {start} to {end}:"
        return f"{head} {_first_of(self._elements(x, head), len(x))}"

    def _elements(self, x: Vector, head: str) -> list[str]:
        if x.kind == "character":
            return self._strings(x, len(head))
        if x.inherits("difftime"):
            return self._numbers(x.take(slice(self._count(1))))
        if x.kind != "double":
            return text_items(x.take(slice(self._count(1.5 if x.kind == "logical" else 2.5))))
        first = x.take(slice(self._count(2.5)))
        sizes = np.abs(first.data[~np.isnan(first.data) & (first.data != 0)])
        is_short = np.abs(sizes - significant(sizes, self.style.digits)) <= 9e-16 * sizes
        if not (is_short & (sizes > 1e-10) & (sizes < 1e10)).all():
            first = x.take(slice(self._count(1.25)))
        return self._numbers(first)

    def _numbers(self, x: Vector) -> list[str]:
        return list(map(Marks(drop_zeros=True).apply, self.style.numbers(x.items())))

    def _strings(self, x: Vector, used: int) -> list[str]:
        room = max(self.style.width - 4 - 3 * self.level - used, 1)
        texts = cell_texts(x.take(slice(self.vector_length or room)), self.style)
        if self.vector_length is None:
            ends = accumulate(3 + display_width(text) for text in text_items(x.take(slice(room))))
            texts = texts[: max(1, sum(end < room for end in ends))]
        kept = _LONGEST_STRING - len(_TRUNCATED) - 1
        return [f'{t[:kept]}"{_TRUNCATED}' if len(t) > _LONGEST_STRING else t for t in texts]

    def _factor(self, x: Vector) -> str:
        levels = as_text(x.attr("levels") or NULL)
        total, first = len(levels), levels.take(slice(_LEVELS_ROOM))
        ends = accumulate(3 + display_width(level) for level in text_items(first))
        shown = cell_texts(first, self.style)[: 1 + sum(end <= _LEVELS_ROOM for end in ends)]
        kind, joint = ("Ord.factor", "<") if x.inherits("ordered") else ("Factor", ",")
        listed = joint.join([*shown, *[".."] * (len(shown) < total)])
        codes = _first_of(text_items(x.take(slice(self._count(2.5)))), len(x))
        return f" {kind} w/ {total} level{'s' * (total != 1)}{' ' * bool(total)}{listed}: {codes}"

    def _moments(self, x: Vector) -> str:
        first = elements_at(x, np.arange(min(len(x), 2 if self.level else 5)))
        texts = self._replace(vector_length=None)._strings(time_texts(first), 0)
        extent = f"[1:{len(x)}]" if self.give_length else ""
        return f" {x.classes[0]}{extent}, format: {_first_of(texts, len(x))}"


def _first_of(texts: list[str], total: int) -> str:
    return " ".join([*texts, *["..."] * (len(texts) < total)])


def _code_headline(x: Value) -> str:
    kind = "symbol" if x.type_name == "symbol" else "language"
    quoted = ", ".join(f"'{name}'" for name in x.classes)
    classes = f"Class{'es' * (len(x.classes) > 1)} {quoted} " if quoted else ""
    return f"{classes} {kind} {deparse(x.to_syntax())}"


def _list_headline(x: Vector) -> str:
    if x.inherits("expression"):
        return f"  {deparse(x.to_syntax())}"
    if not is_frame(x):
        return f"List of {len(x)}" if len(x) else f" {'Named ' * ('names' in x.attrs)}list()"
    if x.inherits("tbl_df"):
        kind = "tibble" if x.classes[0] == "tbl_df" else x.classes[0]
        return f"{kind} [{row_count(x):,} × {len(x)}] (S3: {'/'.join(x.classes)})"
    others = ", ".join(f"‘{name}’" for name in x.classes if name != "data.frame")
    size = f"{row_count(x)} obs. of  {len(x)} variable{'s' * (len(x) != 1)}{':' * bool(len(x))}"
    return f"{f'Classes {others} and ' if others else ''}'data.frame':\t{size}"


def _described_attributes(x: Value) -> set[str]:
    """The attributes that the other lines have already told of."""
    if is_moment(x):
        return set(x.attrs)
    if is_frame(x) or x.inherits("expression"):
        return {"names", "row.names", "class"}
    if is_list(x):
        return {"names"}
    if x.inherits("ts"):
        return {"dim", "class", "tsp"}
    return {"dim", "class", *["levels"] * x.inherits("factor")}
