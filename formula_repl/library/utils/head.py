"""The first or last part of anything."""

import math

import numpy as np

from formula_repl.errors import RxError
from formula_repl.printing.layout import pad_all
from formula_repl.runtime.builtins.converters import Doubles
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import QuickRoute
from formula_repl.syntax.nodes import EMPTY
from formula_repl.values.core import NULL, Value, Vector
from formula_repl.values.counting import counted
from formula_repl.values.environment import Promise
from formula_repl.values.extract import extract
from formula_repl.values.frame import is_frame
from formula_repl.values.held import Held, bare, is_whole
from formula_repl.values.matrix import row_count, shaped


def _quick_end(is_last: bool) -> QuickRoute:
    def route(x: Held, n: Held = 6) -> Held | None:
        if type(x) is not Vector or x.attrs or not is_whole(n):
            return None
        count = _count(n, size := len(x.data), is_last)
        start = size - count if is_last else 0
        return bare(extract(x, [counted(range(start + 1, start + count + 1))]))

    return route


@builtin("head", generic=True, quick=_quick_end(is_last=False))
def head(context: Context, x: Value, n: Doubles | None = None) -> Value:
    """The first n elements or rows, six by default. A negative n drops that many from the end.

    > head(cars, 2)
      speed dist
    1     4    2
    2     4   10
    """
    counts = _counts(x, n, is_last=False)
    return _part(context, x, [counted(range(1, count + 1)) for count, _ in counts])


@builtin("tail", generic=True, quick=_quick_end(is_last=True))
def tail(context: Context, x: Value, n: Doubles | None = None, *, keepnums: bool = True) -> Value:
    """The last n elements or rows, six by default. A negative n drops that many from the start.

    > tail(1:10, 3)
    [1]  8  9 10
    """
    counts = _counts(x, n, is_last=True)
    places = [counted(range(size - count + 1, size + 1)) for count, size in counts]
    part = _part(context, x, places)
    if (
        keepnums
        and isinstance(part, Vector)
        and len(part.dim or ()) == 2
        and part.dimnames[0] is None
    ):
        numbers = pad_all([f"[{row},]" for row in places[0].items()])
        return shaped(part, part.dim or (), numbers, part.dimnames[1])
    return part


def _extents(x: Value) -> tuple[int, ...]:
    return (row_count(x), len(x)) if is_frame(x) else x.dim or (len(x),)


def _counts(x: Value, n: Doubles | None, *, is_last: bool) -> list[tuple[int, int]]:
    """How many to keep along each dimension that `n` covers, and of how many."""
    wanted, extents = [6.0] if n is None else n.tolist(), _extents(x)
    if not 0 < len(wanted) <= len(extents) or np.isnan(wanted).any():
        raise RxError("'n' must be a count, or one for each dimension")
    pairs = zip(wanted, extents, strict=False)
    return [(_count(count, size, is_last), size) for count, size in pairs]


def _count(wanted: float, size: int, is_last: bool) -> int:
    """A fraction is rounded so that head(x, n) and tail(x, -n) share out the whole of x."""
    count = min(wanted, size) if wanted >= 0 else max(size + wanted, 0)
    return math.ceil(count) if is_last else math.floor(count)


def _part(context: Context, x: Value, places: list[Vector]) -> Value:
    if len(_extents(x)) == 1:
        return context.call("[", x, places[0], **({"drop": False} if x.dim else {}))
    gaps = [Promise.of(NULL, context.env, EMPTY)] * (len(_extents(x)) - len(places))
    return context.call("[", x, *places, *gaps, drop=False)
