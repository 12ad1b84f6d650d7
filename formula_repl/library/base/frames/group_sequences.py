"""Choosing, rearranging and counting the elements of each group, for all groups at once."""

from collections.abc import Sequence

import numpy as np

from formula_repl.library.base.frames.group_parts import (
    MOST_REPEATED,
    DeclinedError,
    Part,
    PerGroup,
    PerRow,
    as_rows,
    for_each_group,
    value_of,
)
from formula_repl.numerics.segments import Segments
from formula_repl.values.coerce import as_floats
from formula_repl.values.combine import chosen, concatenate
from formula_repl.values.core import (
    LARGEST_INTEGER,
    TRUE,
    Ints,
    Mask,
    Vector,
    integers,
    masked,
    scalar,
)
from formula_repl.values.extract import elements_at, extract
from formula_repl.values.grouping import distinct_rows
from formula_repl.values.ordering import order_positions

# Longer runs are as quick one group at a time, and all of them together may not fit in memory.
_LONGEST_MEAN_RUN, _MOST_COUNTED = 300, 10_000_000


def selected(x: PerRow, kept: Mask) -> PerRow:
    return PerRow(elements_at(x.vector, np.flatnonzero(kept)), x.segments.where(kept))


def _places_from_end(segments: Segments) -> Ints:
    return np.asarray(segments.spread(segments.counts) - 1 - segments.places)


def _owners(x: PerRow) -> Vector:
    return integers(x.segments.spread(np.arange(x.segments.size)))


def are_repeats(x: PerRow) -> Mask:
    flags = np.ones(len(x.vector), dtype=bool)
    flags[distinct_rows([_owners(x), x.vector], len(flags)).firsts] = False
    return flags


def without_repeats(x: PerRow) -> PerRow:
    return selected(x._replace(vector=x.vector.without("names")), ~are_repeats(x))


def without_missing(x: PerRow) -> PerRow:
    """What `na.omit` gives. A mark stands for its attribute: a result that keeps it is declined."""
    kept = selected(x, ~x.vector.missing())
    return kept._replace(vector=kept.vector.with_attrs({**kept.vector.attrs, "na.action": TRUE}))


def counted_out(name: str, parts: Sequence[Part], size: int) -> PerRow:
    """`from:to`, `seq(from, to)`, `seq(to)`, `seq_len(count)` or `rep(value, count)`."""
    match name, parts:
        case "rep", [value, count] if (each := _single(value, size)) is not None:
            segments = _stretches(_whole_numbers(count, size))
            return PerRow(elements_at(each, segments.spread(np.arange(size))), segments)
        case "seq_len", [count]:
            segments = _stretches(_whole_numbers(count, size))
            return PerRow(integers(segments.places + 1), segments)
        case "seq", [end]:
            return counted_out(":", [scalar(1), end], size)
        case ":" | "seq", [start, end]:
            first, last = _whole_numbers(start, size), _whole_numbers(end, size)
            segments = _stretches(np.abs(last - first) + 1)
            steps = segments.places * segments.spread(np.sign(last - first))
            return PerRow(integers(segments.spread(first) + steps), segments)
    raise DeclinedError


def _single(part: Part, size: int) -> Vector | None:
    is_named = value_of(part).attr("names") is not None
    return None if is_named else for_each_group(part, size)


def _whole_numbers(part: Part, size: int) -> Ints:
    each = for_each_group(part, size)
    if each is None or each.attrs or each.kind not in ("integer", "double"):
        raise DeclinedError
    numbers = as_floats(each)
    if not ((np.abs(numbers) <= LARGEST_INTEGER) & (numbers == np.trunc(numbers))).all():
        raise DeclinedError
    return numbers.astype(np.int64)


def _stretches(counts: Ints) -> Segments:
    if (counts < 0).any() or counts.sum() > min(_LONGEST_MEAN_RUN * len(counts), _MOST_COUNTED):
        raise DeclinedError
    return Segments(counts)


def backwards(x: PerRow) -> PerRow:
    positions = x.segments.spread(x.segments.starts) + _places_from_end(x.segments)
    return x._replace(vector=elements_at(x.vector, positions))


def in_order(x: PerRow, decreasing: bool) -> PerRow:
    """Each group sorted, less its NA."""
    order = order_positions([_owners(x), x.vector], [False, decreasing], na_last=None)
    return PerRow(elements_at(x.vector, order), x.segments.where(~x.vector.missing()))


def ordering(x: PerRow) -> PerRow:
    """The places that sort each group, with NA last."""
    order = order_positions([_owners(x), x.vector], [False, False])
    return x._replace(vector=integers(x.segments.places[order] + 1))


def one_end(x: PerRow, count: float, *, is_head: bool) -> PerRow:
    """What `head` or `tail` keeps. A negative count says how many to leave out."""
    ahead, behind = x.segments.places, _places_from_end(x.segments)
    near, far = (ahead, behind) if is_head else (behind, ahead)
    return selected(x, near < count if count >= 0 else far >= -count)


def subscripted(x: PerRow, index: Part) -> PerGroup | PerRow:
    """`x[condition]`, `x[positions]` or `x[-i]` in each group."""
    segments, wanted = x.segments, as_rows(index, x.segments.size)
    if wanted.vector.kind == "logical" and wanted.segments.is_like(segments):
        kept = wanted.vector.data | wanted.vector.missing()
        return PerRow(extract(x.vector, [wanted.vector]), segments.where(kept))
    if wanted.vector.kind not in ("integer", "double"):
        raise DeclinedError
    numbers, spread = np.trunc(as_floats(wanted.vector)), wanted.segments.spread
    is_single = (wanted.segments.counts == 1).all()
    if is_single and (numbers < 0).all():
        return selected(x, segments.places != segments.spread(-numbers - 1))
    if not (numbers > 0).all():
        raise DeclinedError
    is_there = numbers <= spread(segments.counts)
    positions = np.where(is_there, spread(segments.starts) + numbers - 1, -1)
    found = elements_at(x.vector, positions.astype(np.int64))
    return PerGroup(found) if is_single else PerRow(found, wanted.segments)


def replaced(x: PerRow, where: Part, new: Part) -> PerRow:
    """`x[condition] <- value`, with one value for each group."""
    size = x.segments.size
    flags, each = as_rows(where, size), for_each_group(new, size)
    if each is None or each.attrs or x.vector.attrs or flags.vector.kind != "logical":
        raise DeclinedError
    if not flags.segments.is_like(x.segments):
        raise DeclinedError
    spread = each.take(_owners(x).data)
    return x._replace(vector=chosen(flags.vector.data, spread, x.vector))


def matched(x: PerRow, table: PerRow) -> PerRow:
    """Where each element first comes in its group's table."""
    if x.vector.attrs or table.vector.attrs:
        raise DeclinedError
    keys = [concatenate([_owners(table), _owners(x)]), concatenate([table.vector, x.vector])]
    firsts, codes = distinct_rows(keys, len(keys[0]))
    found = firsts[codes[len(table.vector) :]]
    places = found - x.segments.spread(table.segments.starts) + 1
    return x._replace(vector=masked("integer", places, found >= len(table.vector)))


def tabulated(x: PerRow) -> PerRow:
    """How often each of 1, 2, 3 ... occurs in each group."""
    numbers = x.vector.data
    if x.vector.kind != "integer" or x.vector.attrs or not (numbers > 0).all():
        raise DeclinedError
    bins = Segments(x.segments.reduce(np.maximum, numbers, 1))
    if (total := bins.counts.sum()) > MOST_REPEATED * len(numbers):
        raise DeclinedError
    counts = np.bincount(x.segments.spread(bins.starts) + numbers - 1, minlength=total)
    return PerRow(integers(counts), bins)
