"""The standard ways to code a factor's levels as columns."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.values.core import Floats
from formula_repl.values.limits import require_memory

_MOST_POLYNOMIAL_LEVELS = 95


class Contrasts(NamedTuple):
    """A row for each level. Columns without labels are known by their numbers."""

    matrix: Floats
    labels: list[str] | None = None

    @property
    def suffixes(self) -> list[str]:
        return self.labels or [str(place + 1) for place in range(self.matrix.shape[1])]


def indicators(levels: Sequence[str]) -> Contrasts:
    require_memory(len(levels) ** 2, f"coding a factor of {len(levels):,} levels, a matrix")
    return Contrasts(np.eye(len(levels)), list(levels))


def treatment(levels: Sequence[str], base: int = 0) -> Contrasts:
    """Each level against the one at `base`."""
    others = [place for place in range(len(levels)) if place != base]
    return Contrasts(indicators(levels).matrix.take(others, 1), [levels[place] for place in others])


def sum_to_zero(levels: Sequence[str]) -> Contrasts:
    matrix = treatment(levels, len(levels) - 1).matrix
    matrix[-1] = -1
    return Contrasts(matrix)


def helmert(levels: Sequence[str]) -> Contrasts:
    """Each level against the mean of those before it."""
    level, column = np.ogrid[: len(levels), 1 : len(levels)]
    return Contrasts(np.where(level < column, -1.0, np.where(level == column, column, 0.0)))


def polynomial(levels: Sequence[str], scores: Floats | None = None) -> Contrasts:
    """Orthonormal linear, quadratic and higher trends over the levels."""
    count = len(levels)
    if count > _MOST_POLYNOMIAL_LEVELS:
        raise RxError(f"polynomial contrasts cannot be computed accurately for {count} levels")
    x = np.arange(count, dtype=float) if scores is None else scores
    x = x - x.mean()
    basis = np.full((count, 1), count**-0.5)
    for _ in range(count - 1):
        column = x * basis[:, -1]
        # Twice, because once leaves high degrees visibly short of orthogonal.
        for _ in range(2):
            column -= basis @ (basis.T @ column)
        basis = np.column_stack([basis, column / np.linalg.norm(column)])
    basis[np.abs(basis) < 1e-16] = 0
    labels = [".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, count))]
    return Contrasts(basis[:, 1:], labels[: count - 1])


BY_NAME: dict[str, Callable[[Sequence[str]], Contrasts]] = {
    "contr.treatment": treatment,
    "contr.SAS": lambda levels: treatment(levels, len(levels) - 1),
    "contr.sum": sum_to_zero,
    "contr.helmert": helmert,
    "contr.poly": polynomial,
}


def completed(contrasts: Contrasts) -> Contrasts:
    """Fill a partial set of planned comparisons with columns orthogonal to them."""
    count, given = contrasts.matrix.shape
    if given >= count - 1:
        labels = contrasts.labels and contrasts.labels[: count - 1]
        return Contrasts(contrasts.matrix[:, : count - 1], labels)
    spanned = np.column_stack([np.ones(count), contrasts.matrix])
    if np.linalg.matrix_rank(spanned) <= given:
        raise RxError("singular contrast matrix")
    rest = np.linalg.qr(spanned, mode="complete").Q[:, given + 1 :]
    labels = contrasts.labels and contrasts.labels + [""] * rest.shape[1]
    return Contrasts(np.column_stack([contrasts.matrix, rest]), labels)
