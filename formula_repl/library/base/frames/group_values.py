"""Choosing the way in which a builtin answers for all groups at once."""

from collections.abc import Callable, Sequence

import numpy as np

from formula_repl.library.base.frames import group_parts, group_sequences
from formula_repl.library.base.frames.group_calls import (
    by_segment,
    call_quietly,
    elementwise,
    kind_of,
    library_builtin,
    looked_up,
)
from formula_repl.library.base.frames.group_parts import (
    Case,
    DeclinedError,
    Operands,
    Part,
    PerGroup,
    PerRow,
    as_rows,
    count_of,
    is_promoted,
    per_group_if_single,
    value_of,
)
from formula_repl.library.base.frames.group_vocabulary import (
    BLIND_TO_KIND,
    CONSTANT,
    EACH_ON_ITS_OWN,
    KEEPING_KIND,
    POOLING,
)
from formula_repl.runtime.builtins.declaration import Builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.dispatch import find_method
from formula_repl.values.coerce import as_vector, dispatch_classes, text_items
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
from formula_repl.values.segmented import REDUCTIONS, WINDOWS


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
        return call_quietly(context, function, operands)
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
        each = elementwise(context, function, others, [p for _, o in others for p in _sides(o)])
        return (
            each if len(others) == len(operands) else _collapsed(each, dict(operands)["collapse"])
        )
    first, *rest = parts
    if name == "%in%" and len(varying) == 1 and not isinstance(first, Value):
        found = call_quietly(context, function, [(None, first.vector), *operands[1:]])
        return first._replace(vector=as_vector(found))
    if name == "%in%" and labels == [None, None] and isinstance(table := rest[0], PerRow):
        places = group_sequences.matched(as_rows(first, size), table)
        return per_group_if_single(places._replace(vector=logicals(~places.vector.missing())))
    if name in (":", "seq", "seq_len", "rep") and not has_method and not any(labels):
        return group_sequences.counted_out(name, parts, size)
    if isinstance(first, Value):
        if name not in ("[", "[[") or labels[1:] != [None]:
            raise DeclinedError
        return looked_up(context, name, first, varying[0])
    rows = as_rows(first, size)
    # Ranks with random ties would use up random numbers.
    if is_by_segment and not has_method and not (name == "rank" and any(map(_is_random, rest))):
        return by_segment(context, function, [(labels[0], rows), *operands[1:]], rows.segments)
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
    has_doubles = any(kind_of(part) == "double" and not is_promoted(part) for part in parts)
    if name in BLIND_TO_KIND or has_doubles:
        return found
    if isinstance(found, Value) or (np.abs(found.vector.data) > LARGEST_INTEGER).any():
        raise DeclinedError
    return found._replace(is_promoted=True)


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
            return per_group_if_single(PerRow(x.vector.without("names"), segments))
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
            if found.vector.kind == x.vector.kind == kind_of(new):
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
