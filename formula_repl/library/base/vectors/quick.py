"""Quick routes for the builtins that loops call most. See `quick` in `builtin`.

Each answers for bare numbers or plain vectors, and gives None for anything else.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from formula_repl.numerics import sums
from formula_repl.runtime.evaluator import Evaluator, QuickRoute
from formula_repl.runtime.options import Options
from formula_repl.values.arithmetic import SHAPE_ATTRIBUTES
from formula_repl.values.core import DTYPES, LARGEST_INTEGER, NULL, Floats, Scalar, Vector
from formula_repl.values.counting import counted
from formula_repl.values.held import BARE_KINDS, NUMBER_KINDS, Held, bare, single_text

_SHAPE = frozenset(SHAPE_ATTRIBUTES)
# Below this, a whole number is never shorter with an exponent.
_SPELT_IN_FULL = 100_000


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
    return int(np.count_nonzero(x.data)) if _is_plain(x) and x.kind == "logical" else None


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
        if len(given) == 1 and _is_doubles(x := given[0]) and len(x.data):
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
    if not (_is_whole(from_) and _is_whole(to)):
        return None
    step = 1 if to >= from_ else -1
    return bare(counted(range(int(from_), int(to) + step, step)))


def count_to(length_out: Held) -> Held | None:
    return colon(1, length_out) if _is_whole(length_out) and length_out >= 1 else None


def paste(evaluator: Evaluator, *given: Held, sep: Held = None) -> Held | None:
    between = " " if sep is None else single_text(sep)
    texts = [_spelt(evaluator, part) for part in given]
    if between is None or None in texts or not texts:
        return None
    return Scalar("character", between.join(map(str, texts)))


def paste0(evaluator: Evaluator, *given: Held) -> Held | None:
    return paste(evaluator, *given, sep=Scalar("character", ""))


def character_count(x: Held) -> Held | None:
    return None if (text := single_text(x)) is None else len(text)


def substring(x: Held, start: Held, stop: Held) -> Held | None:
    text = single_text(x)
    if text is None or not (_is_whole(start) and _is_whole(stop) and start >= 1 and stop >= 0):
        return None
    return Scalar("character", text[int(start) - 1 : int(stop)])


def _spelt(evaluator: Evaluator, x: Held) -> str | None:
    if type(x) is int:
        return str(x) if abs(x) < _SPELT_IN_FULL else None
    if type(x) is not float:
        return single_text(x)
    is_short = x.is_integer() and abs(x) < _SPELT_IN_FULL
    return str(int(x)) if is_short and evaluator.state(Options).whole("scipen") >= 0 else None


def _is_whole(x: Held) -> bool:
    return type(x) is int or (type(x) is float and x.is_integer() and abs(x) <= LARGEST_INTEGER)


def _is_plain(x: Held) -> bool:
    """Is this a vector with no NA, and no attributes but its names or its shape?"""
    return type(x) is Vector and x.na is None and (not x.attrs or x.attrs.keys() <= _SHAPE)


def _is_doubles(x: Held) -> bool:
    return _is_plain(x) and x.kind == "double"
