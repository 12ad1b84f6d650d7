"""Contrasts of marginal means: the usual families, and their use within groups."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.models.inference.effects.grid import beside, columns_of, rows_of
from formula_repl.models.inference.effects.means import Inference, Means
from formula_repl.models.inference.effects.quantities import Quantities
from formula_repl.models.inference.effects.simultaneous import Method
from formula_repl.values.coerce import parse_number, text_items
from formula_repl.values.core import Floats
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame
from formula_repl.values.grouping import grid_places

_DEGREES = ("linear", "quadratic", "cubic", "quartic")


class ContrastSet(NamedTuple):
    """A row of multipliers for each name, and the adjustment that suits them."""

    names: list[str]
    multipliers: Floats
    method: Method = "none"


# Makes the contrasts for some levels.
Family = Callable[[list[str]], ContrastSet]


def differences(levels: list[str], pairs: Sequence[tuple[int, int]], method: Method) -> ContrastSet:
    """The first of each pair less the second."""
    each = np.eye(len(levels))
    rows = np.reshape([each[a] - each[b] for a, b in pairs], (len(pairs), len(levels)))
    return ContrastSet([f"{levels[a]} - {levels[b]}" for a, b in pairs], rows, method)


def pairwise(levels: list[str], *, reverse: bool = False) -> ContrastSet:
    pairs = list(combinations(range(len(levels)), 2))
    return differences(levels, sorted((b, a) for a, b in pairs) if reverse else pairs, "tukey")


def consecutive(levels: list[str], *, reverse: bool = False) -> ContrastSet:
    pairs = [(place + 1, place) for place in range(len(levels) - 1)]
    return differences(levels, [(b, a) for a, b in pairs] if reverse else pairs, "mvt")


def against(levels: list[str], controls: Sequence[int], *, reverse: bool = False) -> ContrastSet:
    """Each other level less the mean of the controls."""
    each, others = np.eye(len(levels)), [p for p in range(len(levels)) if p not in controls]
    control = ",".join(levels[place] for place in controls)
    control = f"avg({control})" if len(controls) > 1 else control
    names = [f"{control} - {levels[p]}" if reverse else f"{levels[p]} - {control}" for p in others]
    rows = each[others] - each[list(controls)].mean(axis=0)
    return ContrastSet(names, -rows if reverse else rows, "dunnettx")


def from_mean(levels: list[str]) -> ContrastSet:
    rows = np.eye(len(levels)) - 1 / len(levels)
    return ContrastSet([f"{level} effect" for level in levels], rows, "fdr")


def from_others(levels: list[str]) -> ContrastSet:
    own = from_mean(levels)
    return own._replace(multipliers=own.multipliers * len(levels) / max(len(levels) - 1, 1))


def mean_changes(levels: list[str], *, reverse: bool = False) -> ContrastSet:
    """The mean of the levels after each gap, less that of those before."""
    count = len(levels)
    gaps = np.arange(1, count)[:, None]
    rows = np.where(np.arange(count) < gaps, -1 / gaps, 1 / (count - gaps))
    names = [f"{levels[gap - 1]}|{levels[gap]}" for gap in range(1, count)]
    return ContrastSet(names, -rows if reverse else rows, "mvt")


def each_alone(levels: list[str]) -> ContrastSet:
    return ContrastSet(levels, np.eye(len(levels)))


def polynomials(levels: list[str], most: int = 6) -> ContrastSet:
    """Orthogonal on equal steps, in the smallest whole numbers."""
    rows: list[list[Fraction]] = [[Fraction(1)] * len(levels)]
    for degree in range(1, min(most, len(levels) - 1) + 1):
        row = [Fraction(place**degree) for place in range(len(levels))]
        for lower in rows:
            share = sum(a * b for a, b in zip(row, lower, strict=True)) / sum(b * b for b in lower)
            row = [a - Fraction(share) * b for a, b in zip(row, lower, strict=True)]
        unit = Fraction(
            math.gcd(*(a.numerator for a in row)), math.lcm(*(a.denominator for a in row))
        )
        rows.append([a / unit for a in row])
    names = [_DEGREES[d - 1] if d <= 4 else f"degree {d}" for d in range(1, len(rows))]
    return ContrastSet(names, np.array(rows, dtype=np.float64)[1:])


def level_names(labels: Frame) -> list[str]:
    """A number gets its variable's name in front, and a level with an operator in it brackets."""
    columns = []
    for name, column in labels.items():
        texts = text_items(column)
        is_number = parse_number(texts[0]) is not None and name != "1"
        columns.append([name + text for text in texts] if is_number else texts)
    joined = (" ".join(parts) for parts in zip(*columns, strict=True))
    return [f"({text})" if re.search(r"[-+*/]", text) else text for text in joined]


def contrasted(means: Means, family: Family, name: str = "contrast") -> Means:
    """Within each group of `means.by`."""
    own = columns_of(means.labels, means.primary)

    def within(rows: list[int]) -> tuple[Frame, ContrastSet]:
        found = family(level_names(rows_of(own, rows)))
        return Frame.of({name: _in_order(found.names).to_value()}), found

    return _within_groups(means, within)


def interactions(means: Means, families: Sequence[tuple[str, Family]]) -> Means:
    """Contrasts of contrasts, with a family for each factor in turn."""

    def within(rows: list[int]) -> tuple[Frame, ContrastSet]:
        group, names, sets = means.at(np.array(rows)), [], []
        for place, factor in enumerate(means.primary):
            cells, (label, family) = group.cells([factor]), families[place % len(families)]
            levels = text_items(rows_of(group.labels, cells.first_rows()).column(factor))
            found = family([f"({t})" if re.search(r"[-+*/]", t) else t for t in levels])
            sets.append(found._replace(multipliers=found.multipliers[:, cells.codes]))
            names.append(f"{factor}_{label}")
        if len(rows) != math.prod(group.cells([factor]).size for factor in means.primary):
            raise RxError("interaction contrasts need every combination of the levels")
        places = grid_places([len(own.names) for own in sets])
        pairs = list(zip(sets, places, strict=True))
        columns = [Factor(at, own.names).to_value() for own, at in pairs]
        multipliers = reduce(np.multiply, (own.multipliers[at] for own, at in pairs))
        return Frame(names, columns), ContrastSet([], multipliers)

    return _within_groups(means, within)


def _in_order(texts: list[str]) -> Factor:
    places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
    return Factor(np.array([places[text] for text in texts], dtype=np.int64), [*places])


def _within_groups(means: Means, within: Callable[[list[int]], tuple[Frame, ContrastSet]]) -> Means:
    if not means.primary:
        raise RxError("there is nothing to compare, since every variable is in 'by'")
    groups = [rows.tolist() for rows in means.cells(means.by).rows()]
    labels, sets = zip(*map(within, groups), strict=True)
    sizes = [len(own.multipliers) for own in sets]
    if not sum(sizes):
        raise RxError("there is nothing to compare, since each group has only one estimate")
    multipliers = np.zeros((sum(sizes), means.labels.nrow))
    for end, rows, own in zip(np.cumsum(sizes), groups, sets, strict=True):
        if own.multipliers.shape[1] != len(rows):
            raise RxError(f"each contrast needs {len(rows)} multipliers, one for each estimate")
        multipliers[end - len(own.multipliers) : end, rows] = own.multipliers
    found = Quantities.stacked(
        [
            means.quantities.at(rows).combined(own.multipliers)
            for rows, own in zip(groups, sets, strict=True)
        ]
    )
    texts = {n: [t for part in labels for t in text_items(part.column(n))] for n in labels[0].names}
    front = Frame.of({name: _in_order(own).to_value() for name, own in texts.items()})
    keys = rows_of(
        columns_of(means.labels, means.by), np.repeat([rows[0] for rows in groups], sizes)
    )
    old = means.inference
    result = replace(
        means,
        labels=beside(front, keys),
        quantities=found,
        counts=np.ones(len(found)),
        name="estimate",
        inference=Inference(False, True, old.level, sets[0].method, old.as_response, df=old.df),
        nesting={},
        compared=means.labels,
        multipliers=multipliers,
        paired_by=means.by if sets[0].method == "tukey" else None,
    )
    ratios = means.scale and means.scale.of_differences
    if ratios and np.allclose(multipliers.sum(axis=1), 0):
        name = means.response_name if means.compared is not None else ratios[1]
        return replace(result, scale=ratios[0], response_name=name)
    return without_ratios(result)


def without_ratios(contrasts: Means) -> Means:
    """Left on the scale that they were estimated on, and saying so."""
    if contrasts.scale is None:
        return contrasts
    note = (
        f"Note: contrasts are still on the {contrasts.scale.name} scale. Consider using\n"
        "      regrid() if you want contrasts of back-transformed estimates."
    )
    return replace(contrasts, scale=None, notes=(*contrasts.notes, note))


def effect_sizes(contrasts: Means, sigma: float, df: float) -> Means:
    """Over a standard deviation, whose own uncertainty on `df` degrees of freedom is counted."""
    found, own = contrasts.quantities, contrasts.quantities.coefficients
    coefficients = own.with_independent("sigma", sigma, sigma**2 / (2 * df))
    slopes = np.insert(found.slopes / sigma, len(own.values), -found.values / sigma**2, axis=1)
    sizes = Quantities(found.values / sigma, slopes, coefficients, found.unseen)
    return replace(contrasts, quantities=sizes, name="effect.size", scale=None, paired_by=None)
