"""Fixed effects made unique, by setting one level in each connected group to zero."""

from typing import NamedTuple

import numpy as np

from formula_repl.models.families.panel.fit import PanelFit
from formula_repl.values.core import Floats, Ints
from formula_repl.values.grouping import Groups


class Referenced(NamedTuple):
    """For each effect: its values, each level's connected group, and how many are references."""

    values: list[Floats]
    groups: list[Ints]
    references: list[int]


def by_first_rows(fit: PanelFit) -> Referenced:
    """fixest's: in each group's first row, every effect but the first is zero."""
    found = _unreferenced(fit)
    for (first, second), (own, other) in _pairs_with_first(fit).items():
        codes = fit.stage.effects[second].codes
        rows = Groups(other[codes], int(other.max()) + 1).first_rows()
        _move(found, first, second, own, other, found.values[second][0][codes[rows]])
    return found


def by_commonest_levels(fit: PanelFit) -> Referenced:
    """lfe's: in each group of the first two effects, the level with the most rows is zero."""
    found, effects = _unreferenced(fit), fit.stage.effects
    pairs = list(_pairs_with_first(fit).items())
    count = 1 + max((int(own.max()) for _, (own, _) in pairs[:1]), default=0)
    for extra, ((first, later), _) in enumerate(pairs[1:]):
        own, other = (np.zeros(effects[place].size, dtype=np.int64) for place in (first, later))
        commonest = effects[later].counts.argmax()
        _move(found, first, later, own, other, found.values[later][0][[commonest]])
        found.groups[later] = other + count + extra
    for (first, second), (own, other) in pairs[:1]:
        groups = np.concatenate([own, other])
        counts = np.concatenate([effects[place].counts for place in (first, second)])
        order = np.lexsort((-counts, groups))
        chosen = order[np.flatnonzero(np.diff(groups[order], prepend=-1))]
        shifts = np.concatenate([-found.values[first][0], found.values[second][0]])[chosen]
        _move(found, first, second, own, other, shifts)
    return found


def _unreferenced(fit: PanelFit) -> Referenced:
    groups = [np.zeros(effect.size, dtype=np.int64) for effect in fit.stage.effects]
    return Referenced([values.copy() for values in fit.effect_values], groups, [0] * len(groups))


def _pairs_with_first(fit: PanelFit) -> dict[tuple[int, int], tuple[Ints, Ints]]:
    first = min(fit.connected_groups, default=(0, 0))[0]
    return {pair: groups for pair, groups in fit.connected_groups.items() if pair[0] == first}


def _move(
    found: Referenced, first: int, second: int, own: Ints, other: Ints, shifts: Floats
) -> None:
    found.values[first][0] += shifts[own]
    found.values[second][0] -= shifts[other]
    found.groups[first], found.groups[second], found.references[second] = own, other, len(shifts)
