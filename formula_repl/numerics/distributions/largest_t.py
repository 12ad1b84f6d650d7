"""The largest of several correlated t statistics: the multivariate t, for simultaneous tests.

Normals are a direction times a radius, and given the direction the chance that the largest passes a
bound is an F tail (Deák, 1980; Somerville, 1997). Directions come from a fixed lattice, so results
repeat, and are good to about 3e-4. A singular correlation matrix only makes the sphere smaller.
"""

import numpy as np

from formula_repl.numerics import special
from formula_repl.numerics.arrays import Floats

_DIRECTIONS, _BLOCK, _BINS = 2**17, 2**13, 2**11


class LargestT:
    def __init__(self, correlation: Floats, *, two_sided: bool) -> None:
        sizes, axes = np.linalg.eigh(correlation)
        is_kept = sizes > 1e-10 * sizes[-1]
        root = (axes[:, is_kept] * np.sqrt(sizes[is_kept]))[:, ::-1]
        self.count, self.rank, self.two_sided = len(root), root.shape[1], two_sided
        largest, each = np.zeros((2, 2, _BINS))
        for start in range(0, _DIRECTIONS, _BLOCK):
            reaches = root @ _directions(self.rank, start)
            if two_sided:
                reaches = np.abs(reaches)
            largest += _binned(reaches.max(axis=0))
            each += _binned(reaches.ravel())
        self._largest, self._each = largest[:, largest[0] > 0], each[:, each[0] > 0]

    def upper(self, bound: float, df: float) -> float:
        """The chance that any passes `bound`.

        The chance that one does is known, so the lattice's error in that corrects it. This keeps
        small chances right in their leading digits.
        """
        single = float(special.stdtr(df, -bound)) * (2 if self.two_sided else 1)
        found = self._passing(self._largest, bound, df)
        each = self._passing(self._each, bound, df)
        if single * self.count < 0.5:
            found = single * found / each if each > 0 else single * self.count
        return float(np.clip(found, single, min(1, single * self.count)))

    def _passing(self, bins: Floats, bound: float, df: float) -> float:
        counts, reaches = bins[0], bins[1] / bins[0]
        squares = (bound / reaches) ** 2
        if np.isinf(df):
            beyond = special.chdtrc(self.rank, squares)
        else:
            beyond = special.fdtrc(self.rank, df, squares / self.rank)
        chances = np.where(reaches > 0, *((beyond, 0) if bound > 0 else (1, 1 - beyond)))
        return float(counts @ chances / counts.sum())


def _directions(size: int, start: int) -> Floats:
    """Richtmyer's lattice, taken to the sphere. Each direction comes with its opposite."""
    steps = np.arange(start // 2, (start + _BLOCK) // 2) + 0.5
    normals = special.ndtri(np.outer(np.sqrt(_primes(size)), steps) % 1)
    normals /= np.linalg.norm(normals, axis=0)
    return np.hstack([normals, -normals])


def _primes(count: int) -> Floats:
    is_prime = np.ones(20 * count + 20, dtype=bool)
    for number in range(2, int(len(is_prime) ** 0.5) + 1):
        is_prime[number * number :: number] = False
    return np.flatnonzero(is_prime)[2 : 2 + count].astype(np.float64)


def _binned(reaches: Floats) -> Floats:
    """The count and the sum of those in each slice of -1 to 1."""
    places = np.minimum(((reaches + 1) * (_BINS / 2)).astype(np.int64), _BINS - 1)
    return np.array([np.bincount(places, None, _BINS), np.bincount(places, reaches, _BINS)])
