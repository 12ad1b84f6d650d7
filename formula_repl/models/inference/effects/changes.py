"""The changes of a variable that a comparison is about: between levels, or by some amount."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations, pairwise, product
from typing import NamedTuple

import numpy as np

from formula_repl.digits import format_number
from formula_repl.errors import RxError, listing
from formula_repl.models.inference.effects.grid import Variable, with_value
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import Floats, Vector
from formula_repl.values.frame import Frame, rows_at

# A slope is taken over this share of a variable's range, or of a positive value if that is less.
_SHARE_OF_RANGE, _SHARE_OF_VALUE = 1e-5, 1e-4

Setting = Callable[[Frame], Frame]
Pairs = list[tuple[int, int]]

# For so many things, each pair as (from, to).
PAIRINGS: dict[str, Callable[[int], Pairs]] = {
    "reference": lambda count: [(0, place) for place in range(1, count)],
    "sequential": lambda count: list(pairwise(range(count))),
    "pairwise": lambda count: sorted(combinations(range(count), 2), key=lambda pair: pair[::-1]),
    "all": lambda count: [(low, high) for high in range(count) for low in range(high + 1)],
    "minmax": lambda count: [(0, count - 1)],
}
PAIRING_NAMES = (*PAIRINGS, "revreference", "revsequential", "revpairwise")


class Change(NamedTuple):
    """`label` is a step such as "+1", or else the two ends, which a comparison joins."""

    label: str | tuple[str, str]
    before: Setting
    after: Setting


def pairs_named(name: str, count: int) -> Pairs:
    if name not in PAIRING_NAMES:
        raise RxError(f'"{name}" is not one of {listing(PAIRING_NAMES)}')
    pairs = PAIRINGS[name.removeprefix("rev")](count)
    return [(high, low) for low, high in pairs] if name.startswith("rev") else pairs


def usual_changes(variable: Variable) -> list[Change]:
    """From the first level to each other, or up by one."""
    if variable.is_categorical or variable.is_binary:
        return named_changes(variable, "reference")
    return [step(variable, 1)]


def named_changes(variable: Variable, name: str) -> list[Change]:
    if variable.is_categorical or (variable.is_binary and name in PAIRING_NAMES):
        return _among(variable, variable.levels, pairs_named(name, len(variable.levels)))
    numbers = variable.numbers
    about_mean = numbers.mean() + np.array([-1, 1]) * numbers.std(ddof=1) / 2
    ends: dict[str, tuple[str, Floats]] = {
        "sd": ("(x + sd/2) - (x - sd/2)", about_mean),
        "2sd": ("(x + sd) - (x - sd)", 2 * about_mean - numbers.mean()),
        "iqr": ("Q3 - Q1", np.quantile(numbers, [0.25, 0.75])),
        "minmax": ("Max - Min", np.array([numbers.min(), numbers.max()])),
    }
    if name not in ends:
        raise RxError(f"the change in '{variable.name}' must be numbers, or one of {listing(ends)}")
    label, values = ends[name]
    return [between(variable, variable.holding(values))._replace(label=label)]


def between(variable: Variable, ends: Vector) -> Change:
    return _among(variable, ends, [(0, 1)])[0]


def _among(variable: Variable, values: Vector, pairs: Pairs) -> list[Change]:
    texts = text_items(values)
    each = (rows_at(values, np.array([place])) for place in range(len(texts)))
    settings = [partial(with_value, name=variable.name, value=value) for value in each]
    return [Change((texts[a], texts[b]), settings[a], settings[b]) for a, b in pairs]


def step(variable: Variable, size: float) -> Change:
    label = f"{'+' if size >= 0 else ''}{format_number(size)}"
    return Change(label, lambda data: data, lambda data: moved(data, variable, size))


def together(changes: Sequence[Sequence[Change]]) -> list[tuple[tuple[Change, ...], Change]]:
    """Each way to take one change of each variable, and those made at once."""

    def all_of(settings: list[Setting]) -> Setting:
        def apply(data: Frame) -> Frame:
            for setting in settings:
                data = setting(data)
            return data

        return apply

    return [
        (own, Change("", all_of([c.before for c in own]), all_of([c.after for c in own])))
        for own in product(*changes)
    ]


def moved(data: Frame, variable: Variable, by: Floats | float) -> Frame:
    return data.with_column(variable.name, variable.holding(values_in(data, variable) + by))


def values_in(data: Frame, variable: Variable) -> Floats:
    if variable.name not in data.names:
        raise RxError(f"the new data lacks {variable.name}")
    return as_floats(variable.given(data.column(variable.name)))


def small_steps(data: Frame, variable: Variable, size: float | None = None) -> Floats:
    """For a slope at each row. A positive variable stays so, since it may be logged."""
    numbers, values = variable.numbers, values_in(data, variable)
    steps = np.full(data.nrow, size or _SHARE_OF_RANGE * (np.ptp(numbers) or 1))
    if size is None and numbers.min() > 0:
        steps = np.where(values > 0, np.minimum(steps, _SHARE_OF_VALUE * values), steps)
    # The distance that the rounded values really have.
    return np.asarray((values + steps) - values)
