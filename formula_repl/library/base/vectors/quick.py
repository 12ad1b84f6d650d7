"""Quick routes for the builtins that loops call most. See `quick` in `builtin`.

Each answers for bare numbers or plain vectors, and gives None for anything else.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from formula_repl.numerics import sums
from formula_repl.runtime.compiler.cells import cell_of
from formula_repl.runtime.evaluator import QuickRoute
from formula_repl.values.arithmetic import SHAPE_ATTRIBUTES
from formula_repl.values.core import DTYPES, LARGEST_INTEGER, NULL, Array, Floats, Vector
from formula_repl.values.counting import counted
from formula_repl.values.held import BARE_KINDS, NUMBER_KINDS, Held, bare, single_text

_SHAPE = frozenset(SHAPE_ATTRIBUTES)
# A vector of this length needs no check that there is room for it.
_MODEST_LENGTH = 1_000_000


def elementwise(function: Callable[[Floats], Floats]) -> QuickRoute:
    """It calls numpy even for one number, since `math` can differ from it in the last bit."""
    on_number: Callable[[Held], Held] = function

    def route(x: Held) -> Held | None:
        if type(x) is float or type(x) is int:
            result = float(on_number(float(x)))
            return result if result == result else None
        if not _is_doubles(x) or np.count_nonzero(np.isnan(results := function(x.data))):
            return None
        return bare(Vector("double", results, None, x.attrs))

    return route


def size(x: Held) -> Held | None:
    return abs(x) if type(x) in BARE_KINDS else None


def total(x: Held) -> Held | None:
    if _is_doubles(x):
        return sums.total(x.data)
    if not _is_plain(x) or x.kind not in NUMBER_KINDS:
        return None
    whole = int(np.count_nonzero(x.data) if x.kind == "logical" else np.add.reduce(x.data))
    return whole if abs(whole) <= LARGEST_INTEGER else None


def mean(x: Held) -> Held | None:
    if not _is_plain(x) or x.kind not in NUMBER_KINDS:
        return None
    return sums.mean(x.data.astype(float, copy=False))


def variance(x: Held) -> Held | None:
    if not _is_doubles(x) or "dim" in x.attrs:
        return None
    return result if (result := sums.variance(x.data)) == result else None


def deviation(x: Held) -> Held | None:
    return None if (result := variance(x)) is None else math.sqrt(result)


def _extreme(of_numbers: Callable[[Sequence[Held]], Held], position: str) -> QuickRoute:
    def route(*given: Held) -> Held | None:
        if len(given) == 1 and _is_numbers(x := given[0]) and len(x.data):
            return x.data.item(getattr(x.data, position)())
        kind: type = int
        for number in given:
            if type(number) is float and number == number:
                kind = float
            elif type(number) is not int:
                return None
        return kind(of_numbers(given)) if given else None

    return route


EXTREMES = {"min": _extreme(min, "argmin"), "max": _extreme(max, "argmax")}


def length(x: Held) -> Held | None:
    if type(x) is Vector:
        return None if "class" in x.attrs else len(x.data)
    return 1 if type(x) in BARE_KINDS else None


def _extent(axis: int) -> QuickRoute:
    def route(x: Held) -> Held | None:
        return dim[axis] if _is_plain(x) and len(dim := x.dim or ()) == 2 else None

    return route


row_count, column_count = _extent(0), _extent(1)


def selected(x: Held, i: Held) -> Held | None:
    is_atomic = type(x) is Vector and x.kind != "list" and not x.attrs
    return element(x, i) if is_atomic else None


def element(x: Held, i: Held) -> Held | None:
    if type(x) is not Vector or "class" in x.attrs or (cell := cell_of(x, (i,))) is None:
        return None
    return bare(x.element(cell))


def rounded(x: Held) -> Held | None:
    return float(np.rint(x)) if type(x) is float and x == x else None


def which(x: Held) -> Held | None:
    if not _is_flags(x) or x.attrs:
        return None
    return bare(Vector("integer", x.data.nonzero()[0] + 1))


def _any(x: Held) -> Held | None:
    return bool(np.count_nonzero(x.data)) if _is_flags(x) else None


def _all(x: Held) -> Held | None:
    return bool(np.count_nonzero(x.data) == len(x.data)) if _is_flags(x) else None


QUANTIFIERS = {"any": _any, "all": _all}


def backwards(x: Held) -> Held | None:
    return Vector(x.kind, x.data[::-1].copy()) if _is_plain(x) and not x.attrs else None


def repeated(x: Held, times: Held) -> Held | None:
    if type(x) not in BARE_KINDS or not (is_whole(times) and 0 <= times <= _MODEST_LENGTH):
        return None
    kind = BARE_KINDS[type(x)]
    data: Array = np.empty(int(times), dtype=DTYPES[kind])
    data.fill(x)
    return bare(Vector(kind, data))


def is_among(x: Held, table: Held) -> Held | None:
    if not _is_plain(table):
        return None
    if table.kind == "character":
        text = single_text(x)
        return None if text is None else text in table.data.tolist()
    if type(x) not in BARE_KINDS or x != x or table.kind not in NUMBER_KINDS:
        return None
    return bool(np.count_nonzero(table.data == x))


def is_null(x: Held) -> Held:
    return x is NULL


def is_na(x: Held) -> Held | None:
    return x != x if type(x) in BARE_KINDS else None


def is_numeric(x: Held) -> Held | None:
    return type(x) is not bool if type(x) in BARE_KINDS else None


def as_double(x: Held) -> Held | None:
    return float(x) if type(x) in BARE_KINDS else None


def as_integer(x: Held) -> Held | None:
    return int(x) if type(x) in BARE_KINDS and abs(x) <= LARGEST_INTEGER else None


def joined(*given: Held) -> Held | None:
    """`c` of numbers, and of numeric vectors with no names."""
    if len(types := set(map(type, given))) == 1 and (kind := BARE_KINDS.get(types.pop())):
        return bare(Vector(kind, np.array(given, dtype=DTYPES[kind])))
    parts, kinds = [], set()
    for part in given:
        if type(part) in BARE_KINDS:
            parts.append((part,))
            kinds.add(BARE_KINDS[type(part)])
        elif _is_plain(part) and part.kind in NUMBER_KINDS and not part.attrs:
            parts.append(part.data)
            kinds.add(part.kind)
        elif part is not NULL:
            return None
    if "double" in kinds:
        return bare(Vector("double", np.concatenate(parts, dtype=np.float64)))
    if "integer" in kinds:
        return bare(Vector("integer", np.concatenate(parts, dtype=np.int64)))
    return None


def colon(from_: Held, to: Held) -> Held | None:
    if not (is_whole(from_) and is_whole(to)):
        return None
    step = 1 if to >= from_ else -1
    return bare(counted(range(int(from_), int(to) + step, step)))


def count_to(length_out: Held) -> Held | None:
    return colon(1, length_out) if is_whole(length_out) and length_out >= 1 else None


def is_whole(x: Held) -> bool:
    return type(x) is int or (type(x) is float and x.is_integer() and abs(x) <= LARGEST_INTEGER)


def _is_plain(x: Held) -> bool:
    """Is this a vector with no NA, and no attributes but its names or its shape?"""
    return type(x) is Vector and x.na is None and (not x.attrs or x.attrs.keys() <= _SHAPE)


def _is_numbers(x: Held) -> bool:
    return _is_plain(x) and x.kind in ("double", "integer")


def _is_flags(x: Held) -> bool:
    return _is_plain(x) and x.kind == "logical"


def _is_doubles(x: Held) -> bool:
    return _is_plain(x) and x.kind == "double"
