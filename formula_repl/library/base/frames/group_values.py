"""Calling a builtin once for all groups."""

from collections.abc import Callable, Sequence
from typing import NoReturn, cast

import numpy as np

from formula_repl.errors import RxError, listener
from formula_repl.library.base.frames import group_parts, group_sequences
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
    is_promoted,
    value_of,
)
from formula_repl.library.base.frames.group_vocabulary import (
    BLIND_TO_KIND,
    CONSTANT,
    EACH_ON_ITS_OWN,
    FOR_TIMES,
    KEEPING_KIND,
    LED_BY_FIRST,
    OF_NUMBERS,
    OF_TIMES,
    POOLING,
    WITH_PATTERN,
    WITH_SETTINGS,
)
from formula_repl.numerics.segments import Segments
from formula_repl.runtime.builtins.declaration import Builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.dispatch import find_method
from formula_repl.syntax.nodes import Embedded
from formula_repl.values.coerce import as_kind, as_vector, dispatch_classes, text_items
from formula_repl.values.core import (
    LARGEST_INTEGER,
    Value,
    Vector,
    integers,
    logicals,
    scalar,
    strings,
)
from formula_repl.values.environment import Environment
from formula_repl.values.extract import elements_at
from formula_repl.values.language import Formula
from formula_repl.values.segmented import REDUCTIONS, WINDOWS, Segmented
from formula_repl.values.stacking import is_untyped


def applied(context: Context, function: Builtin, operands: Operands, env: Environment) -> Part:
    """What a builtin gives in each group."""
    name, parts = function.name, [p for _, given in operands for p in _sides(given)]
    varying = [part for part in parts if not isinstance(part, Value)]
    has_method = _has_builtin_method(function, parts, env)
    is_by_segment = function.function in REDUCTIONS or function.function in WINDOWS
    if any(isinstance(given, Case) for _, given in operands) and name != "case_when":
        raise DeclinedError
    if not varying and operands and (is_by_segment or name in CONSTANT):
        if name in ("row_number", "ntile", "rank"):
            raise DeclinedError
        return _call(context, function, operands)
    if not varying:
        raise DeclinedError
    if any(map(is_promoted, varying)):
        return _on_promoted(context, function, operands, env)
    size, labels = count_of(varying[0]), [label for label, _ in operands]
    if name == "c" and not {"recursive", "use.names"}.intersection(labels):
        return group_parts.combined(parts, labels, size)
    if labels[0] not in (None, "x"):
        raise DeclinedError
    if name in POOLING and labels.count(None) > 1:
        pooled = [part for part, label in zip(parts, labels, strict=True) if label is None]
        # Unlike c(), these mind the class of every argument.
        if any(value_of(part).attrs for part in pooled):
            raise DeclinedError
        pool = group_parts.combined(pooled, [], size)
        return applied(context, function, [(None, pool), *(o for o in operands if o[0])], env)
    if name in EACH_ON_ITS_OWN:
        collapses = name in ("paste", "paste0", "str_c")
        others = [pair for pair in operands if not (collapses and pair[0] == "collapse")]
        each = _elementwise(context, function, others, [p for _, o in others for p in _sides(o)])
        return (
            each if len(others) == len(operands) else _collapsed(each, dict(operands)["collapse"])
        )
    first, *rest = parts
    if name == "%in%" and len(varying) == 1 and not isinstance(first, Value):
        found = _call(context, function, [(None, first.vector), *operands[1:]])
        return first._replace(vector=as_vector(found))
    if name == "%in%" and labels == [None, None] and isinstance(table := rest[0], PerRow):
        places = group_sequences.matched(as_rows(first, size), table)
        flags = logicals(~places.vector.missing())
        return (
            PerGroup(flags)
            if (places.segments.counts == 1).all()
            else places._replace(vector=flags)
        )
    if name in (":", "seq", "seq_len", "rep") and not has_method and not any(labels):
        return group_sequences.counted_out(name, parts, size)
    if isinstance(first, Value):
        if name not in ("[", "[[") or labels[1:] != [None]:
            raise DeclinedError
        return _looked_up(context, name, first, varying[0])
    rows = as_rows(first, size)
    # Ranks with random ties would use up random numbers.
    if is_by_segment and not has_method and not (name == "rank" and any(map(_is_random, rest))):
        return _by_segment(context, function, [(labels[0], rows), *operands[1:]], rows.segments)
    if name in ("[", "[[") and labels[1:] == [None]:
        chosen = group_sequences.subscripted(rows, rest[0])
        # An NA may stand for a position past the end, which [[ refuses.
        if name == "[" or (isinstance(chosen, PerGroup) and chosen.vector.na is None):
            return chosen if name == "[" else PerGroup(chosen.vector.without("names"))
        raise DeclinedError

    def call(name: str, *given: Part) -> Part:
        options = operands[1:] if name in POOLING else []
        return applied(
            context, library_builtin(context, name), [*((None, g) for g in given), *options], env
        )

    return _on_sequence(name, rows, operands[1:], call)


def _on_promoted(context: Context, function: Builtin, operands: Operands, env: Environment) -> Part:
    """A call on promoted numbers, if their kind in each group can make no difference to it."""
    name, parts = function.name, [p for _, given in operands for p in _sides(given)]
    vectors = [value_of(part) for part in parts]
    if name not in BLIND_TO_KIND | KEEPING_KIND:
        raise DeclinedError
    if not all(isinstance(v, Vector) and v.is_numeric and not v.classes for v in vectors):
        raise DeclinedError
    unmarked = [
        (label, part if isinstance(part, Value) else part._replace(is_promoted=False))
        for (label, _), part in zip(operands, parts, strict=True)
    ]
    found = applied(context, function, unmarked, env)
    has_doubles = any(_kind_of(part) == "double" and not is_promoted(part) for part in parts)
    if name in BLIND_TO_KIND or has_doubles:
        return found
    if isinstance(found, Value) or (np.abs(found.vector.data) > LARGEST_INTEGER).any():
        raise DeclinedError
    return found._replace(is_promoted=True)


def _looked_up(context: Context, name: str, table: Value, index: PerGroup | PerRow) -> Part:
    """`table[index]`, by names or positions, where all groups share the table."""
    wanted, groups, _ = as_rows(index, count_of(index))
    # A group of nothing but NA may be logical on its own, and would then be recycled.
    if wanted.na is not None and not groups.count(~wanted.na).all():
        raise DeclinedError
    is_by_position = wanted.kind in ("integer", "double") and (wanted.data >= 1).all()
    if not is_plain(table.without("names")) or not (is_by_position or wanted.kind == "character"):
        raise DeclinedError
    found = _call(context, library_builtin(context, "["), [(None, table), (None, wanted)])
    if name == "[":
        return index._replace(vector=_plain_result(found))
    # An NA may stand for an element that is not there, which [[ refuses.
    if not isinstance(index, PerGroup) or as_vector(found).missing().any() or table.classes:
        raise DeclinedError
    return PerGroup(as_vector(found).bare())


def library_builtin(context: Context, name: str) -> Builtin:
    return cast(Builtin, context.evaluator.function_named(name, context.evaluator.library))


def _on_sequence(name: str, x: PerRow, options: Operands, call: Callable[..., Part]) -> Part:
    """The functions that count, choose or rearrange each group's elements."""
    segments = x.segments
    match name, options:
        case "length" | "NROW", []:
            return PerGroup(integers(segments.counts))
        case "seq_along", []:
            return PerRow(integers(segments.places + 1), segments)
        case "unique", []:
            return group_sequences.without_repeats(x)
        case "duplicated", []:
            return PerRow(logicals(group_sequences.are_repeats(x)), segments)
        case "na.omit", []:
            return group_sequences.without_missing(x)
        case "anyNA", []:
            return call("any", call("is.na", x))
        case "isTRUE", [] if x.vector.kind == "logical" and (segments.counts == 1).all():
            return PerGroup(logicals(x.vector.data & ~x.vector.missing()))
        case "unname", []:
            bare = x.vector.without("names")
            return PerGroup(bare) if (segments.counts == 1).all() else PerRow(bare, segments)
        case "rev", []:
            return group_sequences.backwards(x)
        case "sort", []:
            return group_sequences.in_order(x, decreasing=False)
        case "sort", [("decreasing", Vector(kind="logical", na=None) as flag)] if len(flag) == 1:
            return group_sequences.in_order(x, decreasing=flag.data.item())
        case "head" | "tail", [(None | "n", Vector(kind="double" | "integer") as count)]:
            if len(count) == 1 and count.data[0] % 1 == 0:
                return group_sequences.one_end(x, count.data[0], is_head=name == "head")
        case "which", [] if x.vector.kind == "logical" and not x.vector.attrs:
            return group_sequences.selected(
                PerRow(integers(segments.places + 1), segments), x.vector.data
            )
        case "order", []:
            return group_sequences.ordering(x)
        case "tabulate", []:
            return group_sequences.tabulated(x)
        case "match", [(None, PerRow() as table)]:
            return group_sequences.matched(x, table)
        case "replace", [(None, PerRow() as where), (None, new)] if not isinstance(new, Case):
            return group_sequences.replaced(x, where, new)
        case "replace_na", [(None, Vector() | PerGroup() as new)]:
            found = group_sequences.replaced(x, call("is.na", x), new)
            if found.vector.kind == x.vector.kind == _kind_of(new):
                return found
        case "diff", [] if x.vector.is_numeric and (
            not x.vector.attrs or x.vector.inherits("Date")
        ):
            later, earlier = (group_sequences.one_end(x, -1, is_head=end) for end in (False, True))
            # With nothing to subtract, the result keeps the type of x.
            if (segments.counts > 1).all() or not (x.vector.attrs or x.vector.kind == "logical"):
                return call("-", later, earlier)
        case "range", [] | [("na.rm", _)]:
            return group_parts.combined([call("min", x), call("max", x)], [], segments.size)
        case "toString", [] if not x.vector.inherits("POSIXt") and segments.counts.all():
            return _collapsed(call("paste", x), scalar(", "))
    raise DeclinedError


def _is_random(part: Part) -> bool:
    return isinstance(part, Vector) and any("random".startswith(text) for text in text_items(part))


def _sides(given: Part | Case) -> Sequence[Part]:
    return given if isinstance(given, Case) else [given]


def _has_builtin_method(function: Builtin, parts: Sequence[Part], env: Environment) -> bool:
    """Would the call go to a method? One that the script defines is not for us to run."""
    found = False
    for part in parts:
        classes = [*dispatch_classes(value_of(part)), "default"]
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
    found = _plain_result(_call(context, function, arguments))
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
    test, (yes, no) = as_rows(parts[0], size), map(_kind_of, parts[1:])
    if yes == no or None in (yes, no):
        return False
    flags = as_kind(test.vector, "logical")
    return not test.segments.count((flags.data == (yes == found.kind)) & ~flags.missing()).all()


def _kind_of(part: Part) -> str | None:
    """None for a plain NA, which fits any."""
    value = value_of(part)
    return None if isinstance(value, Vector) and is_untyped(value) else value.type_name


def _by_segment(
    context: Context, function: Builtin, operands: Operands, segments: Segments
) -> Part:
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
    found = _plain_result(_call(context, function, arguments))
    is_window = function.function in WINDOWS
    if function.name == "quantile" and len(found) != segments.size:
        return PerRow(found, Segments(np.full(segments.size, len(found) // segments.size)))
    # Where arguments are pooled, as in max(x, 0), the segments are lost and the count is wrong.
    if len(found) != (segments.counts.sum() if is_window else segments.size):
        raise DeclinedError
    if is_window:
        return PerRow(found, segments)
    # Of integers, only a median between two and a sum that overflows are doubles.
    may_be_whole = function.name in ("median", "sum") and _kind_of(arguments[0][1]) != "double"
    return PerGroup(found, may_be_whole and found.kind == "double")


def _collapsed(texts: Part, separator: Part | Case) -> PerGroup:
    """What `paste` makes of each group's strings under `collapse`."""
    is_text = isinstance(separator, Vector) and separator.kind == "character"
    if not (
        isinstance(separator, Vector) and is_text and len(separator) == 1 and separator.na is None
    ):
        raise DeclinedError
    if not isinstance(texts, PerRow) or texts.vector.na is not None:
        raise DeclinedError
    items, join = texts.vector.data.tolist(), separator.data[0].join
    return PerGroup(strings(join(items[own]) for own in texts.segments.slices()))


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
