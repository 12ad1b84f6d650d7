"""Regular sequences and repetition."""

import math

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.base.vectors.factors import crossed
from formula_repl.library.base.vectors.sizes import length_of
from formula_repl.runtime.builtins.converters import Integers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats
from formula_repl.values.combine import recycle
from formula_repl.values.core import (
    LARGEST_INTEGER,
    NULL,
    Floats,
    Scalar,
    Value,
    Vector,
    doubles,
    integers,
)
from formula_repl.values.counting import counted
from formula_repl.values.extract import elements_at
from formula_repl.values.factor import Factor
from formula_repl.values.held import Held, bare, boxed, is_whole
from formula_repl.values.limits import ALWAYS_FITS, require_memory

# Lets seq(0, 1, by = 0.1) reach 1 in spite of rounding.
_SLACK = 1e-10


def _quick_colon(from_: Held, to: Held) -> Held | None:
    start = from_ if type(from_) is int else math.trunc(from_) if is_whole(from_) else None
    end = to if type(to) is int else math.trunc(to) if is_whole(to) else None
    if start is None or end is None:
        return None
    if start == end:
        return start
    return counted(range(start, end + 1) if end > start else range(start, end - 1, -1))


def _quick_seq_len(length_out: Held) -> Held | None:
    return _quick_colon(1, length_out) if is_whole(length_out) and length_out >= 1 else None


def _quick_seq_along(along_with: Held) -> Held | None:
    is_bare = type(along_with) is Vector and "class" not in along_with.attrs
    return _quick_seq_len(len(along_with.data)) if is_bare else None


@builtin(":", quick=_quick_colon)
def colon(from_: Vector, to: Vector) -> Vector:
    """Count from one number to another, up or down, in steps of one.

    > 4:1
    [1] 4 3 2 1
    """
    if from_.attrs and from_.inherits("factor") and to.inherits("factor"):
        if len(from_) != len(to):
            raise RxError("unequal factor lengths")
        factors = [Factor.from_value(from_), Factor.from_value(to)]
        return crossed(factors, ":", first_slowest=True).to_value()
    if not len(from_) or not len(to):
        raise RxError("argument of length 0")
    if (longest := max(len(from_), len(to))) > 1:
        warn(f"numerical expression has {longest} elements: only the first used")
    return _counting(float(as_floats(from_)[0]), float(as_floats(to)[0]))


@builtin("seq", "seq.default", "seq.int", generic=True)
def seq(
    context: Context,
    from_: Vector | None = None,
    to: Vector | None = None,
    by: Vector | None = None,
    length_out: float | None = None,
    along_with: Value | None = None,
) -> Vector:
    """A regular sequence, given its ends and either a step or a length.

    > seq(0, 1, length.out = 5)
    [1] 0.00 0.25 0.50 0.75 1.00
    """
    count = None if length_out is None else _count(length_out)
    count = len(along_with) if along_with is not None else count
    if from_ is not None and to is None and by is None and count is None:
        is_number = len(from_) == 1 and from_.is_numeric
        return _counting(1, _single(from_, "from")) if is_number else seq_len(len(from_))
    given = {"from": from_, "to": to, "by": by}
    start, end, step = (None if v is None else _single(v, name) for name, v in given.items())
    if count is not None:
        numbers = _of_length(start, end, step, count)
    else:
        start, end = 1 if start is None else start, 1 if end is None else end
        if step is None:
            return _counting(start, end)
        numbers = _stepping(start, end, step)
        del given["to"]
    # Whole doubles stay doubles, which decides between 1e+05 and 100000.
    are_integers = all(v is None or v.kind == "integer" for v in given.values())
    is_divided = count is not None and count > 2 and from_ is not None and to is not None
    if (are_integers and not is_divided) or (context.name == "seq.int" and count) or count == 0:
        return whole_if_possible(numbers)
    return doubles(numbers)


@builtin("seq_len", quick=_quick_seq_len)
def seq_len(length_out: float) -> Vector:
    """1 to n, which is empty when n is 0.

    > seq_len(3)
    [1] 1 2 3
    """
    if 0 <= length_out <= LARGEST_INTEGER:
        return counted(range(1, math.ceil(length_out) + 1))
    return integers(np.arange(1, _count(length_out) + 1))


@builtin("seq_along", only_measures=True, quick=_quick_seq_along)
def seq_along(context: Context, along_with: Value) -> Vector:
    """The positions of a vector's elements.

    > seq_along(c("a", "b"))
    [1] 1 2
    """
    return seq_len(length_of(context, along_with))


def _quick_rep(x: Held, times: Held = 1, *, each: Held = 1) -> Held | None:
    x = boxed(x)
    if (type(x) is not Vector and type(x) is not Scalar) or x.attrs:
        return None
    if not (is_whole(times) and is_whole(each) and times > 0 and each > 0):
        return None
    if not 0 < (length := len(x) * int(times) * int(each)) <= ALWAYS_FITS:
        return None
    return bare(recycle(x if each == 1 else x.take(np.arange(len(x)).repeat(int(each))), length))


@builtin("rep", "rep.int", generic=True, quick=_quick_rep)
def rep(
    x: Vector | None, times: Integers | None = None, length_out: int | None = None, each: int = 1
) -> Value:
    """Repeat a whole vector, or each of its elements.

    > rep(c("a", "b"), times = 2, each = 2)
    [1] "a" "a" "b" "b" "a" "a" "b" "b"
    """
    if x is None:
        return NULL
    _count(len(x) * each)
    positions = np.repeat(np.arange(len(x)), each)
    if length_out is not None:
        return elements_at(x, np.resize(positions, _count(length_out)))
    if times is None:
        return elements_at(x, positions)
    if len(times) not in (1, len(positions)) or (times < 0).any():
        raise RxError("invalid 'times' argument", hint="Give one count, or one for each element.")
    _count(float(times[0]) * len(positions) if len(times) == 1 else times.sum())
    spread = np.tile(positions, times[0]) if len(times) == 1 else np.repeat(positions, times)
    return elements_at(x, spread)


@builtin("rep_len")
def rep_len(x: Vector, length_out: int) -> Value:
    """Repeat a vector up to a given length.

    > rep_len(1:2, 5)
    [1] 1 2 1 2 1
    """
    return rep(x.without("names"), length_out=length_out)


def whole_if_possible(numbers: Floats) -> Vector:
    """The numbers as integers if every one is whole, or else as doubles."""
    is_whole = ((numbers == np.rint(numbers)) & (np.abs(numbers) <= LARGEST_INTEGER)).all()
    return integers(numbers) if is_whole else doubles(numbers)


def _single(vector: Vector, name: str) -> float:
    if len(vector) != 1 or not math.isfinite(number := float(as_floats(vector)[0])):
        raise RxError(f"'{name}' must be one finite number")
    return number


def _count(size: float) -> int:
    if not 0 <= size < math.inf:
        raise RxError("a length must be finite, and not negative")
    require_memory(size)
    return math.ceil(size)


def _counting(start: float, end: float) -> Vector:
    if not math.isfinite(end - start):
        raise RxError("NA/NaN argument", hint="Both ends of a sequence must be finite numbers.")
    count, step = math.floor(abs(end - start) + _SLACK) + 1, 1 if end >= start else -1
    if start == round(start) and max(abs(start), abs(end)) <= LARGEST_INTEGER:
        return counted(range(int(start), int(start) + count * step, step))
    return doubles(start + step * np.arange(_count(count)))


def _stepping(start: float, end: float, step: float) -> Floats:
    if start == end:
        return np.array([float(start)])
    if not step or (end - start) / step < 0:
        raise RxError("wrong sign in 'by' argument" if step else "'by' cannot be zero")
    numbers = start + np.arange(_count(np.floor((end - start) / step + _SLACK) + 1)) * step
    return np.minimum(numbers, end) if step > 0 else np.maximum(numbers, end)


def _of_length(start: float | None, end: float | None, step: float | None, count: int) -> Floats:
    if start is not None and end is not None:
        if step is not None:
            raise RxError("too many arguments", hint="Give three of from, to, by and length.out.")
        return np.linspace(start, end, count)
    steps = np.arange(count) * (1.0 if step is None else step)
    return (1 if start is None else start) + steps if end is None else end - steps[::-1]
