"""Values that stand for all groups at once, and joining them group by group."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from formula_repl.numerics.keys import stable_order
from formula_repl.numerics.segments import Segments
from formula_repl.values.coerce import as_vector
from formula_repl.values.combine import concatenate
from formula_repl.values.core import Floats, Ints, Mask, Value, Vector, strings
from formula_repl.values.extract import elements_at
from formula_repl.values.likeness import are_identical
from formula_repl.values.stacking import is_untyped

_PLAIN_ATTRIBUTES = {"class", "levels", "tzone", "units", "label"}
_PLAIN_CLASSES = {"factor", "ordered", "Date", "POSIXct", "POSIXt", "difftime"}
# A longer vector is not worth a copy for each group.
MOST_REPEATED = 100


class PerGroup(NamedTuple):
    """One element for each group.

    It is promoted if some groups' numbers may be of a lower kind on their own, as integers are.
    """

    vector: Vector
    is_promoted: bool = False


class PerRow(NamedTuple):
    """The elements of each group, end to end."""

    vector: Vector
    segments: Segments
    is_promoted: bool = False


# A plain value is the same for every group.
Part: TypeAlias = Value | PerGroup | PerRow


class Case(NamedTuple):
    """A formula of `case_when`."""

    condition: Part
    result: Part


class Elapsed(NamedTuple):
    """Differences of times in units that vary by group, of which only numbers can be made.

    `unit_seconds` holds the length of each element's unit.
    """

    amounts: PerGroup | PerRow
    unit_seconds: Floats


Operands: TypeAlias = Sequence[tuple[str | None, Part | Case]]


class DeclinedError(Exception):
    """This code has to be run one group at a time."""


def is_plain(value: Value) -> bool:
    """Can this be cut into groups, or joined from them, with nothing lost?"""
    if not isinstance(value, Vector) or value.kind == "list":
        return False
    return _PLAIN_ATTRIBUTES.issuperset(value.attrs) and _PLAIN_CLASSES.issuperset(value.classes)


def value_of(part: Part) -> Value:
    return part if isinstance(part, Value) else part.vector


def is_promoted(part: Part) -> bool:
    return not isinstance(part, Value) and part.is_promoted


def for_each_group(part: Part, size: int) -> Vector | None:
    """The part as one element for each group, if that is what it is."""
    if isinstance(part, PerGroup):
        return part.vector.without("names")
    if isinstance(part, PerRow):
        return part.vector.without("names") if (part.segments.counts == 1).all() else None
    if not is_plain(part) or len(part) != 1:
        return None
    return elements_at(as_vector(part), np.zeros(size, dtype=np.int64))


def count_of(part: PerGroup | PerRow) -> int:
    """The number of groups."""
    return part.segments.size if isinstance(part, PerRow) else len(part.vector)


def as_rows(part: Part, size: int) -> PerRow:
    """Any part as each group's elements, end to end."""
    if isinstance(part, PerRow):
        return part
    if isinstance(part, PerGroup):
        return PerRow(part.vector, Segments(np.ones(size, dtype=np.int64)), part.is_promoted)
    if not is_plain(part) or len(part) > MOST_REPEATED:
        raise DeclinedError
    repeated = elements_at(as_vector(part), np.tile(np.arange(len(part)), size))
    return PerRow(repeated, Segments(np.full(size, len(part))))


def per_group_if_single(rows: PerRow) -> PerGroup | PerRow:
    return PerGroup(rows.vector) if (rows.segments.counts == 1).all() else rows


def stretched(x: PerRow, segments: Segments) -> Vector | None:
    """The elements, with a group's single one repeated to fill its segment, if all then fit."""
    if x.segments.is_like(segments):
        return x.vector
    is_single = x.segments.counts == 1
    if not (is_single | (x.segments.counts == segments.counts)).all():
        return None
    steps = np.where(segments.spread(is_single), 0, segments.places)
    return elements_at(x.vector, segments.spread(x.segments.starts) + steps)


def among(part: Part, kept: Mask) -> Part:
    """The part for only some of the groups."""
    if is_promoted(part):
        raise DeclinedError
    if isinstance(part, PerGroup):
        return part._replace(vector=elements_at(part.vector, np.flatnonzero(kept)))
    if not isinstance(part, PerRow):
        return part
    rows = np.flatnonzero(part.segments.spread(kept))
    return PerRow(elements_at(part.vector, rows), Segments(part.segments.counts[kept]))


def merged(flags: Mask, yes: Part, no: Part) -> Part:
    """One part for the flagged groups, and another for the rest."""
    owners = [np.flatnonzero(flags), np.flatnonzero(~flags)]
    sides = [as_rows(part, len(own)) for part, own in zip((yes, no), owners, strict=True)]
    kinds = {side.vector.kind for side in sides if not is_untyped(side.vector)}
    rows = _gathered(sides, owners, len(flags))
    if len(kinds) > 1 and kinds != {"integer", "double"}:
        raise DeclinedError
    found = per_group_if_single(rows)
    return found._replace(is_promoted=len(kinds) > 1 or any(map(is_promoted, sides)))


def combined(parts: Sequence[Part], labels: Sequence[str | None], size: int) -> PerRow:
    """What `c` makes of the parts in each group."""
    sides = [as_rows(part, size) for part in parts]
    if not sides[0].vector.attrs and all(is_plain(side.vector) for side in sides):
        sides = [side._replace(vector=side.vector.bare()) for side in sides]
    elif sides[0].vector.attrs.keys() != {"class"} or not sides[0].vector.inherits("Date"):
        raise DeclinedError
    rows = _gathered(sides, [np.arange(size)] * len(sides), size)
    if not any(labels):
        return rows
    if not all((side.segments.counts == 1).all() for side in sides):
        raise DeclinedError
    names = strings(label or "" for label in labels).take(rows.segments.places)
    return rows._replace(vector=rows.vector.with_names(names))


def _gathered(sides: Sequence[PerRow], owners: Sequence[Ints], size: int) -> PerRow:
    """The elements of several parts, each with the groups that it speaks for, group by group."""
    typed = [side.vector for side in sides if not is_untyped(side.vector)] or [sides[0].vector]
    if not all(is_plain(side.vector) for side in sides):
        raise DeclinedError
    models = [vector.take(slice(0)).with_attrs(vector.attrs) for vector in typed if vector.attrs]
    # How a plain NA joins a factor or a date is the caller's affair.
    if models and (
        len(models) < len(sides) or not all(are_identical(m, models[0]) for m in models)
    ):
        raise DeclinedError
    groups = np.concatenate([s.segments.spread(own) for s, own in zip(sides, owners, strict=True)])
    joined = concatenate([side.vector for side in sides]).take(stable_order(groups))
    return PerRow(joined.with_attrs(typed[0].attrs), Segments(np.bincount(groups, minlength=size)))
