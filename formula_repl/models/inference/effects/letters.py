"""Compact letters: things that share a letter were not shown to differ (Piepho, 2004)."""

from collections.abc import Iterable, Sequence

from formula_repl.errors import RxError


def letter_sets(count: int, differing: Iterable[tuple[int, int]]) -> list[frozenset[int]]:
    """The largest sets with no pair that differs, in order of their first members."""
    sets = {frozenset(range(count))}
    for first, second in differing:
        split = {own for own in sets if first in own and second in own}
        sets = (sets - split) | {own - {lost} for own in split for lost in (first, second)}
        sets = {own for own in sets if not any(own < other for other in sets)}
    ordered = sorted(sets, key=sorted)
    for own in ordered[::-1]:
        others = [other for other in ordered if other != own]
        if all(any({a, b} <= other for other in others) for a in own for b in own):
            ordered = others
    return ordered


def lettered(count: int, sets: Sequence[frozenset[int]], letters: Sequence[str]) -> list[str]:
    """Each thing's letters, with a space for each that it lacks."""
    if len(sets) > len(letters):
        raise RxError(f"{len(sets)} letters are needed, but only {len(letters)} were given")
    pairs = list(zip(letters, sets, strict=False))
    return [
        "".join(letter if place in own else " " * len(letter) for letter, own in pairs)
        for place in range(count)
    ]
