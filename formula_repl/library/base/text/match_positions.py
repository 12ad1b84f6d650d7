"""Where a pattern's matches lie, and the text that lies there."""

from collections.abc import Iterable
from functools import partial
from itertools import chain

import numpy as np

from formula_repl.errors import RxError
from formula_repl.lazy import cached_property
from formula_repl.library.base.text.matching import first_spans
from formula_repl.library.base.text.patterns import one_pattern
from formula_repl.library.base.text.regex_dialects import (
    Pattern,
    all_matches,
    can_be_empty,
    suited_to,
)
from formula_repl.library.base.text.text_vectors import text_of
from formula_repl.numerics.segments import Segments
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_kind, as_vector
from formula_repl.values.combine import concatenate
from formula_repl.values.core import (
    TRUE,
    Array,
    Ints,
    Mask,
    Value,
    Vector,
    masked,
    object_array,
    scalar,
)
from formula_repl.values.packed import collapsed
from formula_repl.values.ragged import Ragged, cut_up
from formula_repl.values.texts import stretches

_NO_MATCH = (-2, -3)
_LENGTHS = "match.length"


class _Matches(Vector):
    """A list with each string's positions. It stays in one piece for `regmatches`."""

    kind = "list"

    def __init__(self, positions: Vector, segments: Segments) -> None:
        self.positions = positions
        self.segments = segments

    def __len__(self) -> int:
        return self.segments.size

    @cached_property
    def data(self) -> Array:  # type: ignore[override]
        attrs = self.positions.attrs
        slices = self.segments.slices()
        starts, lengths = cut_up(self.positions, slices), cut_up(_lengths(self.positions), slices)
        for own, sizes in zip(starts, lengths, strict=True):
            own.attrs = {**attrs, _LENGTHS: sizes}
        return object_array(starts)


def _positions(starts: Ints, lengths: Ints, na: Mask | None, is_ascii: bool) -> Vector:
    """Where matches start, counted from 1, with their lengths as an attribute."""
    attrs: dict[str, Value] = {_LENGTHS: masked("integer", lengths, na)}
    if is_ascii:
        attrs |= {"index.type": scalar("chars"), "useBytes": TRUE}
    return masked("integer", starts, na, attrs)


def _spans(function: str, pattern: Pattern, texts: Vector) -> tuple[Ints, Ints, Segments]:
    """Starts from 1 and lengths, with at least one of each for a string."""
    pattern, items = suited_to(pattern, texts), texts.items()
    lists: Iterable[Iterable[tuple[int, int]]]
    if function == "gregexpr":
        find = partial(all_matches, pattern) if can_be_empty(pattern) else pattern.finditer
        lists = ([m.span() for m in find(t)] if t is not None else () for t in items)
    else:
        matches = (None if text is None else pattern.search(text) for text in items)
        lists = (match.regs if match else () for match in matches)
    edges, ends = list[int](), [0]
    for spans in lists:
        edges += chain.from_iterable(spans) if spans else _NO_MATCH
        ends.append(len(edges))
    first, last = np.array(edges, dtype=np.int64).reshape(-1, 2).T
    return first + 1, last - first, Segments(np.diff(ends) // 2)


@builtin("regexpr", "gregexpr", "regexec")
def match_positions(
    context: Context,
    pattern: Vector,
    text: Value,
    ignore_case: bool = False,
    perl: bool = False,
    fixed: bool = False,
) -> Vector:
    """Where the first match starts, or -1. gregexpr lists all, and regexec the first's groups.

    > as.integer(regexpr("[0-9]+", c("ab12", "c")))
    [1]  3 -1
    """
    compiled, texts = one_pattern(pattern, ignore_case, perl, fixed), text_of(context, text)
    is_ascii = compiled.pattern.isascii() and collapsed(texts, "").isascii()
    if context.name == "regexpr":
        starts, lengths = first_spans(compiled, texts)
        return _positions(np.where(starts < 0, -1, starts + 1), lengths, texts.na, is_ascii)
    starts, lengths, segments = _spans(context.name, compiled, texts)
    na = None if texts.na is None else segments.spread(texts.na)
    return _Matches(_positions(starts, lengths, na, is_ascii), segments)


@builtin("regmatches")
def regmatches(context: Context, x: Value, m: Vector) -> Vector:
    """The text that regexpr, gregexpr or regexec found.

    > regmatches("a12b345", gregexpr("[0-9]+", "a12b345"))[[1]]
    [1] "12"  "345"
    """
    texts, names = text_of(context, x), x.attr("names")
    if len(texts) != len(m):
        raise RxError("'x' and 'm' must have the same length")
    if m.kind != "list":
        found = np.flatnonzero(as_kind(m, "integer").data > 0)
        return _matched(texts, m).take(found).with_names(names and names.take(found))
    positions, segments = _end_to_end(m)
    has_match = Ragged(as_kind(positions, "integer"), segments).at(0).data > 0
    kept = segments.spread(has_match)
    parts = _matched(texts.take(segments.spread(np.arange(len(texts)))), positions)
    return Ragged(parts.take(np.flatnonzero(kept)), segments.where(kept)).with_names(names)


def _end_to_end(m: Vector) -> tuple[Vector, Segments]:
    if isinstance(m, _Matches) and "data" not in vars(m):
        return m.positions, m.segments
    parts = list(map(as_vector, m.data))
    # Where there was no match, there need be no lengths.
    lengths = [_lengths(p) if as_kind(p, "integer").data[:1].sum() > 0 else p for p in parts]
    counts = np.array(list(map(len, parts)), dtype=np.int64)
    return concatenate(parts).with_attr(_LENGTHS, concatenate(lengths)), Segments(counts)


def _lengths(positions: Vector) -> Vector:
    lengths = positions.attr(_LENGTHS)
    if lengths is None or len(lengths) != len(positions):
        raise RxError("'m' must be a result of regexpr(), gregexpr() or regexec()")
    return lengths


def _matched(texts: Vector, positions: Vector) -> Vector:
    starts, sizes = (as_kind(part, "integer").data for part in (positions, _lengths(positions)))
    starts = np.maximum(starts - 1, 0)
    return stretches(texts, starts, starts + np.maximum(sizes, 0), None)
