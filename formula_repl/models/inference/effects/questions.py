"""Further questions about a set of effects: how they differ, or any function of them."""

from collections.abc import Callable, Sequence

import numpy as np

from formula_repl.errors import RxError
from formula_repl.models.inference.delta_method import slopes_of
from formula_repl.models.inference.effects.changes import PAIRING_NAMES, pairs_named
from formula_repl.models.inference.effects.grid import beside, groups_by, rows_of
from formula_repl.models.inference.effects.marginal import Effects
from formula_repl.models.inference.effects.quantities import Quantities
from formula_repl.models.inference.wald import Estimates
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Floats, strings
from formula_repl.values.frame import Frame

PATTERNS = (*PAIRING_NAMES, "meandev", "meanotherdev")


def names_of(labels: Frame, without: Sequence[str] = ()) -> list[str]:
    """From the labels that vary, or b1, b2 and so on if those do not tell the rows apart."""
    columns = [text_items(c) for name, c in labels.items() if name not in ("rowid", *without)]
    varying = [texts for texts in columns if len(set(texts)) > 1] or columns[:1]
    names = [" ".join(parts) for parts in zip(*varying, strict=True)]
    is_usable = len(set(names)) == labels.nrow
    return names if is_usable else [f"b{place + 1}" for place in range(labels.nrow)]


def compared_in_pattern(
    effects: Effects, pattern: str, within: Sequence[str], *, as_ratios: bool
) -> Effects:
    groups, keys = groups_by(effects.labels, within)
    parts, names, owners = [], [], []
    for group, rows in enumerate(groups.rows()):
        if len(rows) < 2:
            raise RxError(f"hypothesis = ~{pattern} needs two estimates or more to compare")
        own = effects.at(rows.tolist())
        high, low, labels = _sides(pattern, names_of(own.labels, within))
        above, below = own.quantities.combined(high), own.quantities.combined(low)
        parts.append(above / below if as_ratios else own.quantities.combined(high - low))
        names += [(" / " if as_ratios else " - ").join(pair) for pair in labels]
        owners += [group] * len(labels)
    labelled = beside(rows_of(keys, owners), Frame.of({"hypothesis": strings(names)}))
    return Effects(labelled, Quantities.stacked(parts))


def _sides(pattern: str, names: list[str]) -> tuple[Floats, Floats, list[tuple[str, str]]]:
    count, each = len(names), np.eye(len(names))
    if pattern == "meandev":
        return each, np.full_like(each, 1 / count), [(f"({name})", "Mean") for name in names]
    if pattern == "meanotherdev":
        return each, (1 - each) / (count - 1), [(f"({name})", "Mean (other)") for name in names]
    pairs = pairs_named(pattern, count)
    lows, highs = np.array(pairs).T
    return each[highs], each[lows], [(f"({names[b]})", f"({names[a]})") for a, b in pairs]


def function_of(quantities: Quantities, function: Callable[[Floats], Floats]) -> Quantities:
    """By the chain rule, with the function's own slopes found by differences."""
    values = quantities.values
    spreads = np.diag(np.nan_to_num(quantities.errors) ** 2)
    slopes = np.zeros((len(found := function(values)), len(values)))
    slopes[:, ~np.isnan(values)] = slopes_of(function, Estimates([], values, spreads))
    return quantities.combined(slopes, found)
