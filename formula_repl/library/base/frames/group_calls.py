"""One call of a builtin on the elements of all groups, whose result is cut into groups again."""

from collections.abc import Sequence
from typing import NoReturn, cast

import numpy as np

from formula_repl.errors import RxError, listener
from formula_repl.library.base.frames.group_parts import (
    Case,
    DeclinedError,
    Operands,
    Part,
    PerGroup,
    PerRow,
    as_rows,
    count_of,
    is_plain,
    value_of,
)
from formula_repl.library.base.frames.group_vocabulary import (
    FOR_TIMES,
    LED_BY_FIRST,
    OF_NUMBERS,
    OF_TIMES,
    WITH_PATTERN,
    WITH_SETTINGS,
)
from formula_repl.numerics.segments import Segments
from formula_repl.runtime.builtins.declaration import Builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Embedded
from formula_repl.values.coerce import as_kind, as_vector
from formula_repl.values.core import Value, Vector
from formula_repl.values.extract import elements_at
from formula_repl.values.language import Formula
from formula_repl.values.segmented import WINDOWS, Segmented
from formula_repl.values.stacking import is_untyped


def elementwise(
    context: Context, function: Builtin, operands: Operands, parts: Sequence[Part]
) -> Part:
    rows = next((part for part in parts if isinstance(part, PerRow)), None)
    # Pasting nothing to a constant gives one string, not none.
    if function.name.startswith("paste") and rows and not rows.segments.counts.all():
        raise DeclinedError
    if not _suits(function.name, parts, has_rows=rows is not None):
        raise DeclinedError

    def aligned(part: Part) -> Value:
        vector = value_of(part)
        # Times are written, and subtracted, in units that suit the whole vector.
        if vector.inherits("POSIXt") and function.name not in FOR_TIMES:
            raise DeclinedError
        if isinstance(part, PerGroup) and rows:
            return elements_at(
                part.vector.without("names"), rows.segments.spread(np.arange(len(vector)))
            )
        if isinstance(part, PerRow) and rows and not part.segments.is_like(rows.segments):
            raise DeclinedError
        if isinstance(part, Value) and not (is_plain(part) and len(part) == 1):
            raise DeclinedError
        return vector

    arguments = [
        (label, Case(*map(aligned, given)) if isinstance(given, Case) else aligned(given))
        for label, given in operands
    ]
    found = _plain_result(call_quietly(context, function, arguments))
    model = rows or next((part for part in parts if isinstance(part, PerGroup)), None)
    if model is None or len(found) != len(model.vector):
        raise DeclinedError
    is_mixed = function.name == "ifelse" and _mixes_kinds(parts, found, count_of(model))
    if is_mixed and not found.is_numeric:
        raise DeclinedError
    return model._replace(vector=found, is_promoted=is_mixed)


def _suits(name: str, parts: Sequence[Part], *, has_rows: bool) -> bool:
    """Are these arguments ones that the function takes element by element?"""
    first, *rest = parts
    if name in OF_NUMBERS:
        return not any(value_of(part).classes for part in parts)
    if name in LED_BY_FIRST:
        return isinstance(first, PerRow if has_rows else PerGroup)
    if name in WITH_PATTERN:
        return isinstance(first, Value)
    if name not in WITH_SETTINGS:
        return True
    if isinstance(first, Value) or not all(isinstance(part, Value) for part in rest):
        return False
    # `format` may show times of day to all or to none.
    is_time = first.vector.inherits("POSIXt") and name != "format"
    return name not in OF_TIMES or is_time or first.vector.inherits("Date")


def _mixes_kinds(parts: Sequence[Part], found: Vector, size: int) -> bool:
    """Does some group of an `ifelse` take only the branch of the lower kind?"""
    test, (yes, no) = as_rows(parts[0], size), map(kind_of, parts[1:])
    if yes == no or None in (yes, no):
        return False
    flags = as_kind(test.vector, "logical")
    return not test.segments.count((flags.data == (yes == found.kind)) & ~flags.missing()).all()


def kind_of(part: Part) -> str | None:
    """None for a plain NA, which fits any."""
    value = value_of(part)
    return None if isinstance(value, Vector) and is_untyped(value) else value.type_name


def by_segment(context: Context, function: Builtin, operands: Operands, segments: Segments) -> Part:
    arguments: list[tuple[str | None, Value]] = []
    for label, given in operands:
        if isinstance(given, PerRow) and given.segments.is_like(segments) and label != "default":
            arguments.append((label, Segmented(given.vector, segments)))
        elif isinstance(given, PerGroup) and label == "default":
            arguments.append((label, given.vector))
        elif isinstance(given, Value) and (len(given) <= 1 or function.name == "quantile"):
            arguments.append((label, given))
        else:
            raise DeclinedError
    found = _plain_result(call_quietly(context, function, arguments))
    is_window = function.function in WINDOWS
    if function.name == "quantile" and len(found) != segments.size:
        return PerRow(found, Segments(np.full(segments.size, len(found) // segments.size)))
    # Where arguments are pooled, as in max(x, 0), the segments are lost and the count is wrong.
    if len(found) != (segments.counts.sum() if is_window else segments.size):
        raise DeclinedError
    if is_window:
        return PerRow(found, segments)
    # Of integers, only a median between two and a sum that overflows are doubles.
    may_be_whole = function.name in ("median", "sum") and kind_of(arguments[0][1]) != "double"
    return PerGroup(found, may_be_whole and found.kind == "double")


def looked_up(context: Context, name: str, table: Value, index: PerGroup | PerRow) -> Part:
    """`table[index]`, by names or positions, where all groups share the table."""
    wanted, groups, _ = as_rows(index, count_of(index))
    # A group of nothing but NA may be logical on its own, and would then be recycled.
    if wanted.na is not None and not groups.count(~wanted.na).all():
        raise DeclinedError
    is_by_position = wanted.kind in ("integer", "double") and (wanted.data >= 1).all()
    if not is_plain(table.without("names")) or not (is_by_position or wanted.kind == "character"):
        raise DeclinedError
    found = call_quietly(context, library_builtin(context, "["), [(None, table), (None, wanted)])
    if name == "[":
        return index._replace(vector=_plain_result(found))
    # An NA may stand for an element that is not there, which [[ refuses.
    if not isinstance(index, PerGroup) or as_vector(found).missing().any() or table.classes:
        raise DeclinedError
    return PerGroup(as_vector(found).bare())


def library_builtin(context: Context, name: str) -> Builtin:
    return cast(Builtin, context.evaluator.function_named(name, context.evaluator.library))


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


def call_quietly(context: Context, function: Builtin, operands: Operands) -> Value:
    """Call a builtin on operands that are all plain values by now."""

    def argument(given: Part | Case) -> Value:
        if isinstance(given, Case):
            condition, result = (Embedded(argument(side)) for side in given)
            return Formula(condition, result, context.env).to_value()
        return value_of(given)

    token = listener.set(_Objector())
    try:
        return context.call_with(function, [(label, argument(given)) for label, given in operands])
    except RxError:
        raise DeclinedError from None
    finally:
        listener.reset(token)
