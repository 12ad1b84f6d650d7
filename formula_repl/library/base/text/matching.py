"""What base R, stringr and tidyr all do with a pattern and a vector of text. NA gives NA."""

from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from operator import contains, itemgetter

import numpy as np

from formula_repl.library.base.text import bulk_matching
from formula_repl.library.base.text.regex_dialects import Pattern, for_ascii, literal_of, suited_to
from formula_repl.values.core import Ints, Vector, masked, strings
from formula_repl.values.distinct import for_distinct, without_repeats
from formula_repl.values.packed import collapsed
from formula_repl.values.ragged import Ragged


def holding(pattern: Pattern, texts: Vector, *, at_start: bool = False) -> Vector:
    """Which strings hold a match?"""

    def flags(own: Vector) -> Vector:
        if found := bulk_matching.holding(pattern, own, at_start):
            return found
        items = own.data.tolist()
        if not at_start and (literal := literal_of(pattern)):
            matches = map(contains, items, repeat(literal))
        else:
            # It makes no difference here which alternative wins.
            suited = (collapsed(own, "").isascii() and for_ascii(pattern)) or pattern
            matches = map(bool, map(suited.match if at_start else suited.search, items))
        return masked("logical", np.fromiter(matches, bool, len(items)), own.na)

    return for_distinct(flags, texts.bare())


def first_groups(pattern: Pattern, texts: Vector, wanted: Sequence[int]) -> list[Vector]:
    """Some groups of each string's first match, where 0 is the whole."""
    if found := bulk_matching.first_groups(pattern, texts, wanted):
        return found
    own, codes = without_repeats(texts)
    matches = list(map(suited_to(pattern, own).search, own.data.tolist()))
    for place in np.flatnonzero(own.missing()).tolist():
        matches[place] = None
    return [strings([m[group] if m else None for m in matches]).take(codes) for group in wanted]


def first_spans(pattern: Pattern, texts: Vector) -> tuple[Ints, Ints]:
    """Where each string's first match starts, from 0, and its length. Both are -1 for none."""
    if found := bulk_matching.first_spans(pattern, texts):
        return found
    items = texts.data.tolist()
    if literal := literal_of(pattern):
        starts = np.fromiter(map(str.find, items, repeat(literal)), np.int64, len(items))
        return starts, np.where(starts < 0, -1, len(literal))
    spans = (m.span() if m else (-1, -2) for m in map(suited_to(pattern, texts).search, items))
    starts, ends = np.fromiter(chain.from_iterable(spans), np.int64).reshape(-1, 2).T
    return starts, ends - starts


def pieces(pattern: Pattern, texts: Vector, most: int | None = None) -> Ragged:
    """The text between the matches, in so many pieces at most."""
    cuts = None if most is None else most - 1
    if cuts != 0 and (found := bulk_matching.pieces(pattern, texts, cuts)):
        return found
    items = texts.data.tolist()
    lists: Iterable[Sequence[str]]
    if cuts == 0:
        lists = zip(items)
    elif literal := literal_of(pattern):
        lists = map(str.split, items, repeat(literal), repeat(cuts or -1))
    else:
        lists = map(suited_to(pattern, texts).split, items, repeat(cuts or 0))
        if pattern.groups:
            lists = map(itemgetter(slice(None, None, pattern.groups + 1)), lists)
    return Ragged.of_texts(lists, texts.na)
