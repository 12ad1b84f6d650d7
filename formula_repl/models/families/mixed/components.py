"""Variance components: each random term's covariance, and the list of their entries."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from formula_repl.models.random_effects import Component
from formula_repl.values.core import Floats


class Block(NamedTuple):
    """One random term's covariance."""

    group: str
    names: list[str]
    covariance: Floats
    is_correlated: bool


def correlations(covariance: Floats) -> Floats:
    """NaN beside a variance of zero."""
    deviations = np.sqrt(covariance.diagonal())
    with np.errstate(invalid="ignore"):
        result = np.clip(covariance / np.outer(deviations, deviations), -1, 1)
    np.fill_diagonal(result, 1)
    return np.asarray(result)


def components(
    blocks: Sequence[Block], sigma: float | None, *, variances_first: bool = True
) -> Iterator[Component]:
    for group, names, covariance, is_correlated in blocks:
        correlation = correlations(covariance)
        pairs = [(i, j) for i in range(len(names)) for j in range(i, len(names))]
        for i, j in sorted(pairs, key=lambda pair: variances_first and pair[0] != pair[1]):
            value = float(covariance[i, j])
            if i == j:
                yield Component(group, names[i], None, value, value**0.5)
            elif is_correlated:
                yield Component(group, names[i], names[j], value, correlation[i, j])
    if sigma is not None:
        yield Component("Residual", None, None, sigma**2, sigma)
