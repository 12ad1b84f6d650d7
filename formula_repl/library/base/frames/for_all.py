"""A function of each group or element, found in one pass. Each of these may decline with None."""

from collections.abc import Sequence

from formula_repl.library.base.frames.at_once import AtOnce, Lazy
from formula_repl.library.base.frames.group_parts import (
    Part,
    PerGroup,
    PerRow,
    as_rows,
    count_of,
    is_plain,
)
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Arg, Call, Constant, Embedded, Name
from formula_repl.values.core import Value, Vector
from formula_repl.values.environment import Environment, Function, LazyDots
from formula_repl.values.extract import elements_at
from formula_repl.values.grouping import Groups
from formula_repl.values.ragged import Ragged, is_ragged

# For fewer pieces than this, a call for each is the quicker.
_WORTH_TRYING = 20


def for_all_groups(
    context: Context, function: Function, x: Vector, groups: Groups, dots: Dots
) -> PerGroup | PerRow | None:
    """What a function makes of each group of x's elements, if that can be had in one pass."""
    x = x.without("names")
    if groups.size < _WORTH_TRYING or not is_plain(x):
        return None
    segments, extras = groups.segments(), [Arg(name, Embedded(value)) for name, value in dots]
    rows = PerRow(elements_at(x, groups.order()), segments)
    found = _applied_to(context, function, [(None, rows)], extras)
    return None if isinstance(found, Value) else found


def for_all_elements(
    context: Context, function: Function, x: Value, dots: LazyDots
) -> Vector | None:
    """The one value that a function makes of each element of a list, if one pass can find them."""
    pieces: PerRow | PerGroup
    if is_ragged(x):
        pieces = PerRow(x.flat, x.segments)
    elif isinstance(x, Vector) and x.kind != "list" and x.attrs.keys() <= {"names"}:
        pieces = PerGroup(x.bare())
    else:
        return None
    found = for_all_pieces(context, function, pieces, dots)
    return None if found is None or found.attrs else found


def for_all_rows(
    context: Context,
    function: Function,
    inputs: Sequence[Vector],
    tags: Sequence[str] | None,
) -> Vector | None:
    """The one plain value that a function makes of each row of several vectors."""
    columns, size = [column.without("names") for column in inputs], len(inputs[0])
    if size < _WORTH_TRYING or not all(is_plain(c) and len(c) == size for c in columns):
        return None
    pairs = zip(tags or [""] * len(columns), columns, strict=True)
    found = _applied_to(context, function, [(tag or None, PerGroup(c)) for tag, c in pairs], [])
    return found.vector if isinstance(found, PerGroup) and not found.vector.attrs else None


def as_ragged(context: Context, function: Function, x: Value, dots: LazyDots) -> Vector | None:
    """What `lapply` makes of a list that is in one piece, if one pass can find it."""
    if not is_ragged(x):
        return None
    found = _for_many(context, function, PerRow(x.flat, x.segments), dots)
    # In a list, each element keeps its own type, and a plain NA is logical.
    if not isinstance(found, PerGroup) or found.is_promoted:
        return None
    if found.vector.na is not None or found.vector.attrs:
        return None
    return Ragged(found.vector, as_rows(found, len(x)).segments).with_names(x.attr("names"))


def for_all_pieces(
    context: Context, function: Function, pieces: PerRow | PerGroup, dots: LazyDots
) -> Vector | None:
    """The one value, perhaps named, that a function makes of each piece of a plain vector."""
    found = _for_many(context, function, pieces, dots)
    is_plain_result = isinstance(found, PerGroup) and found.vector.attrs.keys() <= {"names"}
    return found.vector if isinstance(found, PerGroup) and is_plain_result else None


def _for_many(
    context: Context, function: Function, pieces: PerRow | PerGroup, dots: LazyDots
) -> Part | None:
    # Other arguments must stay unevaluated for as long as the function may not want them.
    if count_of(pieces) < _WORTH_TRYING or not all(isinstance(p.node, Constant) for _, p in dots):
        return None
    extras = [Arg(name, p.node) for name, p in dots]
    return _applied_to(context, function, [(None, pieces)], extras)


def _applied_to(
    context: Context,
    function: Function,
    parts: Sequence[tuple[str | None, Part]],
    extras: list[Arg],
) -> Part | None:
    variables = {f"x{place}": _lazily(part) for place, (_, part) in enumerate(parts)}
    own = [Arg(tag, Name(name)) for name, (tag, _) in zip(variables, parts, strict=True)]
    env, call = Environment(context.env), Call(Embedded(function), (*own, *extras))
    return AtOnce(context, {env: variables}).attempt(call, env)


def _lazily(part: Part) -> Lazy:
    return lambda: part
