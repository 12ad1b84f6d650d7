"""Values that stand for all groups at once, and calling a builtin on them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, NoReturn, TypeAlias

import numpy as np

from formula_repl.errors import RxError, listener
from formula_repl.numerics.segments import Segments
from formula_repl.runtime.builtins.declaration import Builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.dispatch import find_method
from formula_repl.syntax.nodes import Embedded
from formula_repl.values.arithmetic import COMPARISONS
from formula_repl.values.coerce import as_floats, as_vector, dispatch_classes, text_items
from formula_repl.values.core import Mask, Value, Vector, integers, strings
from formula_repl.values.environment import Environment
from formula_repl.values.extract import elements_at, extract
from formula_repl.values.grouping import row_groups
from formula_repl.values.language import Formula
from formula_repl.values.segmented import REDUCTIONS, WINDOWS, Segmented
from formula_repl.values.stacking import is_untyped

# Each element of the result depends on the same element of the arguments, and on nothing else.
_ELEMENTWISE = frozenset(
    """
    + - * / ^ %% %/% == != < > <= >= & | ! xor abs sign sqrt exp expm1 log log2 log10 log1p
    floor ceiling trunc round signif sin cos tan plogis qlogis pnorm qnorm pmin pmax
    is.na is.nan is.finite is.infinite as.numeric as.double as.integer as.logical as.character
    paste paste0 sprintf toupper tolower nchar coalesce case_when near
    """.split()
)
# The same, but the first argument alone decides how long the result is.
_LED_BY_FIRST = frozenset(["ifelse", "if_else", "between", "na_if", "substr"])
# These are safe to call once for all groups, when no argument differs between them.
_CONSTANT = frozenset(["c", ":", "[", "[[", "%in%", "length", "nrow"])
_PLAIN_ATTRIBUTES = {"class", "levels", "tzone", "units", "label"}
_PLAIN_CLASSES = {"factor", "ordered", "Date", "POSIXct", "POSIXt", "difftime"}


class PerGroup(NamedTuple):
    """One element for each group."""

    vector: Vector


class PerRow(NamedTuple):
    """The elements of each group, end to end."""

    vector: Vector
    segments: Segments


# A plain value is the same for every group.
Part: TypeAlias = Value | PerGroup | PerRow


class Case(NamedTuple):
    """A formula of `case_when`."""

    condition: Part
    result: Part


Operands: TypeAlias = Sequence[tuple[str | None, Part | Case]]


class DeclinedError(Exception):
    """This code has to be run one group at a time."""


def is_plain(value: Value) -> bool:
    """Can this be cut into groups, or joined from them, with nothing lost?"""
    if not isinstance(value, Vector) or value.kind == "list":
        return False
    return _PLAIN_ATTRIBUTES.issuperset(value.attrs) and _PLAIN_CLASSES.issuperset(value.classes)


def for_each_group(part: Part, size: int) -> Vector | None:
    """The part as one element for each group, if that is what it is."""
    if isinstance(part, PerGroup):
        return part.vector.without("names")
    if isinstance(part, PerRow):
        return part.vector if (part.segments.counts == 1).all() else None
    if not is_plain(part) or len(part) != 1:
        return None
    return elements_at(as_vector(part), np.zeros(size, dtype=np.int64))


def applied(context: Context, function: Builtin, operands: Operands, env: Environment) -> Part:
    """What a builtin gives in each group."""
    name, parts = function.name, [p for _, given in operands for p in _sides(given)]
    varying = [part for part in parts if not isinstance(part, Value)]
    has_method = _has_builtin_method(function, parts, env)
    is_elementwise = name in _ELEMENTWISE or name in _LED_BY_FIRST
    is_by_segment = function.function in REDUCTIONS or function.function in WINDOWS
    if any(isinstance(given, Case) for _, given in operands) and name != "case_when":
        raise DeclinedError
    if not varying and operands and (is_elementwise or is_by_segment or name in _CONSTANT):
        if name in ("row_number", "ntile", "rank"):
            raise DeclinedError
        return _call(context, function, operands)
    if not operands or operands[0][0] not in (None, "x"):
        raise DeclinedError
    if is_elementwise:
        others = [(label, given) for label, given in operands if label != "collapse"]
        each = _elementwise(context, function, others, [p for _, o in others for p in _sides(o)])
        return (
            each if len(others) == len(operands) else _collapsed(each, dict(operands)["collapse"])
        )
    first, *rest = parts
    if name == "%in%" and len(varying) == 1 and not isinstance(first, Value):
        found = _call(context, function, [(None, first.vector), *operands[1:]])
        return first._replace(vector=as_vector(found))
    if not isinstance(first, PerRow):
        raise DeclinedError
    # Ranks with random ties would use up random numbers.
    if is_by_segment and not has_method and not (name == "rank" and any(map(_is_random, rest))):
        return _by_segment(context, function, operands, first.segments)
    if name == "length" and not rest:
        return PerGroup(integers(first.segments.counts))
    if name == "seq_along" and not rest:
        return PerRow(integers(first.segments.places + 1), first.segments)
    if name == "unique" and not rest:
        return _selected(first, _first_occurrences(first))
    if name in ("[", "[[") and len(rest) == 1 and operands[1][0] is None:
        chosen = _subscripted(first, rest[0])
        # An NA may stand for a position past the end, which [[ refuses.
        if name == "[" or (isinstance(chosen, PerGroup) and chosen.vector.na is None):
            return chosen
    raise DeclinedError


def _is_random(part: Part) -> bool:
    return isinstance(part, Vector) and any("random".startswith(text) for text in text_items(part))


def _sides(given: Part | Case) -> Sequence[Part]:
    return given if isinstance(given, Case) else [given]


def _has_builtin_method(function: Builtin, parts: Sequence[Part], env: Environment) -> bool:
    """Would the call go to a method? One that the script defines is not for us to run."""
    found = False
    for part in parts:
        classes = [*dispatch_classes(part if isinstance(part, Value) else part.vector), "default"]
        if method := find_method(function.name, classes, env, function.declaration.group):
            if not isinstance(method[0], Builtin):
                raise DeclinedError
            found |= method[0].function is not function.function
    return found


def _elementwise(
    context: Context, function: Builtin, operands: Operands, parts: Sequence[Part]
) -> Part:
    rows = next((part for part in parts if isinstance(part, PerRow)), None)
    # Pasting nothing to a constant gives one string, not none.
    if function.name.startswith("paste") and rows and not rows.segments.counts.all():
        raise DeclinedError
    if function.name in _LED_BY_FIRST and not isinstance(parts[0], PerRow if rows else PerGroup):
        raise DeclinedError

    # One element at a time, each result keeps the kind of its own branch.
    if function.name == "ifelse" and not rows and len(set(map(_kind_of, parts[1:])) - {None}) > 1:
        raise DeclinedError

    def aligned(part: Part) -> Value:
        vector = part if isinstance(part, Value) else part.vector
        # Times are written, and subtracted, in units that suit the whole vector.
        if vector.inherits("POSIXt") and function.name not in COMPARISONS:
            raise DeclinedError
        if isinstance(part, PerGroup) and rows:
            return elements_at(part.vector, rows.segments.spread(np.arange(len(vector))))
        if isinstance(part, PerRow) and rows and part.segments is not rows.segments:
            raise DeclinedError
        if isinstance(part, Value) and not (is_plain(part) and len(part) == 1):
            raise DeclinedError
        return vector

    arguments = [
        (label, Case(*map(aligned, given)) if isinstance(given, Case) else aligned(given))
        for label, given in operands
    ]
    found = _plain_result(_call(context, function, arguments))
    model = rows or next((part for part in parts if isinstance(part, PerGroup)), None)
    if model is None or len(found) != len(model.vector):
        raise DeclinedError
    return model._replace(vector=found)


def _kind_of(part: Part) -> str | None:
    """None for a plain NA, which fits any."""
    value = part if isinstance(part, Value) else part.vector
    return None if isinstance(value, Vector) and is_untyped(value) else value.type_name


def _by_segment(
    context: Context, function: Builtin, operands: Operands, segments: Segments
) -> Part:
    arguments: list[tuple[str | None, Value]] = []
    for label, given in operands:
        if isinstance(given, PerRow) and given.segments is segments and label != "default":
            arguments.append((label, Segmented(given.vector, segments)))
        elif isinstance(given, PerGroup) and label == "default":
            arguments.append((label, given.vector))
        elif isinstance(given, Value) and len(given) <= 1:
            arguments.append((label, given))
        else:
            raise DeclinedError
    found = _plain_result(_call(context, function, arguments))
    is_window = function.function in WINDOWS
    # Where arguments are pooled, as in max(x, 0), the segments are lost and the count is wrong.
    if len(found) != (segments.counts.sum() if is_window else segments.size):
        raise DeclinedError
    return PerRow(found, segments) if is_window else PerGroup(found)


def _collapsed(texts: Part, separator: Part | Case) -> PerGroup:
    """What `paste` makes of each group's strings under `collapse`."""
    is_text = isinstance(separator, Vector) and separator.kind == "character"
    if not (
        isinstance(separator, Vector) and is_text and len(separator) == 1 and separator.na is None
    ):
        raise DeclinedError
    if not isinstance(texts, PerRow):
        raise DeclinedError
    items, join = texts.vector.data.tolist(), separator.data[0].join
    edges = pairwise([*texts.segments.starts.tolist(), len(items)])
    return PerGroup(strings(join(items[start:end]) for start, end in edges))


def _first_occurrences(x: PerRow) -> Mask:
    owners = integers(x.segments.spread(np.arange(x.segments.size)))
    kept = np.zeros(len(owners), dtype=bool)
    kept[row_groups([owners, x.vector], len(owners)).first_rows()] = True
    return kept


def _selected(x: PerRow, kept: Mask) -> PerRow:
    return PerRow(elements_at(x.vector, np.flatnonzero(kept)), x.segments.where(kept))


def _subscripted(x: PerRow, index: Part) -> Part:
    """`x[condition]`, or `x[i]` with one position in each group."""
    segments = x.segments
    if isinstance(index, PerRow) and index.vector.kind == "logical" and index.segments is segments:
        kept = index.vector.data | index.vector.missing()
        return PerRow(extract(x.vector, [index.vector]), segments.where(kept))
    single = for_each_group(index, segments.size)
    if single is None or single.kind not in ("integer", "double"):
        raise DeclinedError
    if not ((places := as_floats(single) - 1) >= 0).all():
        raise DeclinedError
    positions = np.where(places < segments.counts, segments.starts + places, -1)
    return PerGroup(elements_at(x.vector, positions.astype(np.int64)))


def _plain_result(value: Value) -> Vector:
    """Names may stay, as `quantile` gives them, for the caller to judge."""
    if not is_plain(value.without("names")):
        raise DeclinedError
    vector = as_vector(value)
    return Vector(vector.kind, vector.data, vector.na, vector.attrs)


class _Objector:
    """Turns whatever would be said to the user into an error."""

    def warn(self, message: str) -> NoReturn:
        raise RxError(message)

    advise = note = warn


def _call(context: Context, function: Builtin, operands: Operands) -> Value:
    """Call a builtin on operands that are all plain values by now."""

    def argument(given: Part | Case) -> Value:
        if isinstance(given, Case):
            condition, result = (Embedded(argument(side)) for side in given)
            return Formula(condition, result, context.env).to_value()
        return given if isinstance(given, Value) else given.vector

    token = listener.set(_Objector())
    try:
        return context.call_with(function, [(label, argument(given)) for label, given in operands])
    except RxError:
        raise DeclinedError from None
    finally:
        listener.reset(token)
