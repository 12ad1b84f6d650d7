"""Matching a pattern to many strings in one call. Each function here may decline with None.

Arrow's engine, RE2, is given only patterns and text on which all the dialects agree.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import regex

from formula_repl.library.base.text.regex_dialects import (
    Pattern,
    can_be_empty,
    for_ascii,
    literal_of,
)
from formula_repl.library.base.text.text_vectors import changed_whole
from formula_repl.numerics.segments import Segments
from formula_repl.values.core import Ints, Mask, Vector
from formula_repl.values.packed import (
    Arrow,
    Packed,
    bytes_of,
    collapsed,
    compute,
    from_arrow,
    in_bulk,
    is_long,
    packed,
    to_arrow,
    to_numpy,
    worth_packing,
)
from formula_repl.values.ragged import Ragged

_BRACKETS = r"\[\^?\]?(?:\\.|[^]])*\]"
_TOKEN = re.compile(rf"(?s)\\.|{_BRACKETS}|\(\?.|\)[*+?{{]|.")
_ONE_CHARACTER = re.compile(rf"(?:{_BRACKETS}|\\[dDsSwW])(\+?)")
_PLAIN_TEMPLATE = re.compile(r"(?:[^\\]|\\[1-9])*")
_ANCHORS = frozenset(["^", "$", r"\A", r"\z", r"\b"])
# With fewer strings than this, it costs more to prepare than it saves.
_SEVERAL = 50


class _Tokens(NamedTuple):
    """A pattern in RE2's spelling."""

    flags: str
    tokens: list[str]

    @property
    def source(self) -> str:
        return self.flags + "".join(self.tokens)

    @property
    def named(self) -> str:
        """With the whole as group 0. Arrow wants a name for each group."""
        tokens = (f"(?P<g{n}>" if t == "(" else t for n, t in enumerate(["(", *self.tokens, ")"]))
        return self.flags + "".join(tokens)


def _prepared(
    pattern: Pattern, texts: Vector, pack: Callable[[Vector], "Arrow | None"] = worth_packing
) -> "tuple[Arrow, _Tokens] | None":
    if not is_long(texts) or (simpler := for_ascii(pattern)) is None:
        return None
    tokens = [r"\z" if token == r"\Z" else token for token in _TOKEN.findall(simpler.pattern)]
    # Engines differ over what a repeated group holds, and RE2 cannot look around.
    if {")*", ")+", "){", "(?=", "(?!", "(?<"}.intersection(tokens) or (
        array := pack(texts)
    ) is None:
        return None
    # They also differ over accents, line ends and rare spaces.
    content = bytes_of(array)
    if content.max(initial=0) > 126 or ((content < 32) & (content != 9)).any():
        return None
    return array, _Tokens("(?i)" if pattern.flags & regex.IGNORECASE else "", tokens)


def _tried(function: str, array: Arrow, *arguments: object, **options: object) -> "Arrow | None":
    with suppress(ValueError):
        return compute(function, array, *arguments, **options)
    return None


def _stands_alone(pattern: Pattern, spelling: _Tokens) -> bool:
    """Arrow seeks each later match as if the string began there."""
    is_longest = pattern.flags & regex.POSIX
    return not (is_longest or can_be_empty(pattern) or _ANCHORS.intersection(spelling.tokens))


def holding(pattern: Pattern, texts: Vector, at_start: bool) -> Vector | None:
    if literal := literal_of(pattern):
        if at_start:
            return in_bulk(texts, "starts_with", literal)
        # Python's own search is quicker than packing.
        return in_bulk(texts, "match_substring", literal) if isinstance(texts, Packed) else None
    if (prepared := _prepared(pattern, texts)) is None:
        return None
    array, spelling = prepared
    source = f"^(?:{spelling.source})" if at_start else spelling.source
    found = _tried("match_substring_regex", array, source)
    return None if found is None else from_arrow(found, texts.na)


def counts(pattern: Pattern, texts: Vector) -> Vector | None:
    if literal := literal_of(pattern):
        return in_bulk(texts, "count_substring", literal)
    if (prepared := _prepared(pattern, texts)) is None or not _stands_alone(pattern, prepared[1]):
        return None
    found = _tried("count_substring_regex", prepared[0], prepared[1].source)
    return None if found is None else from_arrow(found, texts.na).with_attrs(texts.attrs)


def replaced(pattern: Pattern, texts: Vector, template: str, only_first: bool) -> Vector | None:
    """In the template, `\\1` is a group."""
    if len(texts) < _SEVERAL or not _PLAIN_TEMPLATE.fullmatch(template):
        return None
    if "\\" not in template:
        if only_first and (literal := literal_of(pattern)):
            return in_bulk(texts, "replace_substring", literal, template, max_replacements=1)
        if not only_first and (change := _plain_change(pattern, texts, template)):
            return changed_whole(change, texts)
    if pattern.flags & regex.POSIX or can_be_empty(pattern):
        return None
    if (prepared := _prepared(pattern, texts)) is None:
        return None
    array, spelling = prepared
    # Arrow finds a first match and then matches that text again, out of its context.
    tokens = set(spelling.tokens)
    if only_first and (r"\b" in tokens or (tokens & {"|", ")?"} and tokens & _ANCHORS)):
        return None
    most = 1 if only_first and spelling.tokens[0] != "^" else None
    found = _tried(
        "replace_substring_regex", array, spelling.source, template, max_replacements=most
    )
    return None if found is None else from_arrow(found, texts.na).with_attrs(texts.attrs)


def _plain_change(pattern: Pattern, texts: Vector, new: str) -> Callable[[str], str] | None:
    """Every match replaced with no engine at all, if each is some plain text or one character."""
    if literal := literal_of(pattern):
        return None if "\0" in literal else lambda text: text.replace(literal, new)
    single = _ONE_CHARACTER.fullmatch(pattern.pattern)
    if single is None or (single[1] and new):
        return None
    joined = collapsed(texts, "")
    if not joined.isascii() or "\0" in joined:
        return None
    table = dict.fromkeys(_matching_codes(pattern), new or None)
    return lambda text: text.translate(table)


@lru_cache(maxsize=64)
def _matching_codes(pattern: Pattern) -> list[int]:
    return [code for code in range(1, 128) if pattern.fullmatch(chr(code))]


def first_groups(pattern: Pattern, texts: Vector, wanted: Sequence[int]) -> list[Vector] | None:
    """Some groups of each string's first match, where 0 is the whole."""
    if (found := _first_matches(pattern, texts, with_groups=any(wanted))) is None:
        return None
    matches, na = found
    return [from_arrow(matches.field(group), na) for group in wanted]


def first_spans(pattern: Pattern, texts: Vector) -> tuple[Ints, Ints] | None:
    """Where each string's first match starts, from 0, and its length. Both are -1 for none."""
    if (prepared := _prepared(pattern, texts)) is None:
        return None
    if (found := _first_matches(pattern, texts, with_groups=False)) is None:
        return None
    starts = to_numpy(compute("find_substring_regex", prepared[0], prepared[1].source))
    return starts, np.where(starts < 0, -1, to_numpy(compute("binary_length", found[0].field(0))))


def _first_matches(
    pattern: Pattern, texts: Vector, *, with_groups: bool
) -> "tuple[Arrow, Mask] | None":
    if pattern.flags & regex.POSIX or (prepared := _prepared(pattern, texts)) is None:
        return None
    array, spelling = prepared
    # Arrow does not tell a group that took no part from one that is empty.
    if with_groups and {"|", ")?"}.intersection(spelling.tokens):
        return None
    if (matches := _tried("extract_regex", array, spelling.named)) is None:
        return None
    return matches, to_numpy(matches.is_null(), bool) | texts.missing()


def pieces(
    pattern: Pattern, texts: Vector, cuts: int | None = None, *, keeps_empty_end: bool = True
) -> Ragged | None:
    """The text between the matches, or between so many of them."""
    if not is_long(texts):
        return None
    lists = None
    if (literal := literal_of(pattern)) and (array := packed(texts)) is not None:
        lists = compute("split_pattern", array, literal, max_splits=cuts)
    elif (ready := _prepared(pattern, texts, packed)) and _stands_alone(pattern, ready[1]):
        lists = _tried("split_pattern_regex", ready[0], ready[1].source, max_splits=cuts)
    if lists is None:
        return None
    flat, edges = lists.values, to_numpy(lists.offsets)
    sizes, kept = np.diff(edges), np.ones(len(flat), dtype=bool)
    if not keeps_empty_end:
        lasts = edges[1:] - 1
        kept[lasts] = (to_numpy(compute("binary_length", flat))[lasts] > 0) | texts.missing()
        flat, sizes = flat.filter(to_arrow(kept)), sizes - ~kept[lasts]
    segments = Segments(sizes)
    na = None if texts.na is None else segments.spread(texts.na)
    return Ragged(from_arrow(flat, na), segments)
