"""The QR decomposition in the compact form that R code sees, as LINPACK's guide lays it out."""

from typing import NamedTuple

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints


class CompactQR(NamedTuple):
    """R is the upper triangle of `packed`. Reflector k is `leads[k]`, then column k below it."""

    packed: Floats
    leads: Floats
    pivot: Ints
    rank: int

    @classmethod
    def of(cls, x: Floats, tol: float) -> "CompactQR":
        """Columns keep their order, but one that adds less than `tol` of its norm goes last."""
        packed = np.array(x, order="F")
        nrow, ncol = packed.shape
        floors = tol * np.where((norms := np.linalg.norm(packed, axis=0)) > 0, norms, 1)
        leads, pivot, kept = np.zeros(ncol), np.arange(ncol), ncol
        for k in range(min(nrow, ncol)):
            while k < kept and np.linalg.norm(packed[k:, k]) < floors[pivot[k]]:
                packed[:, k:] = np.roll(packed[:, k:], -1, axis=1)
                pivot[k:] = np.roll(pivot[k:], -1)
                kept -= 1
            if k < nrow - 1:
                leads[k] = _eliminate(packed[k:, k:])
            else:
                leads[k:] = np.abs(packed[k, k:])
        return cls(packed, leads, pivot, min(kept, nrow))

    def times(self, y: Floats, *, transpose: bool = False) -> Floats:
        """Q y, or Q'y, for a matrix y."""
        result = np.array(y, order="F")
        steps = range(min(self.rank, len(y) - 1))
        for k in steps if transpose else reversed(steps):
            if self.leads[k]:
                _reflect(
                    np.concatenate([self.leads[k : k + 1], self.packed[k + 1 :, k]]), result[k:]
                )
        return result

    def projected(self, y: Floats, *, residual: bool = False) -> Floats:
        """The part of y that the columns explain, or the rest."""
        effects = self.times(y, transpose=True)
        effects[slice(self.rank) if residual else slice(self.rank, None)] = 0
        return self.times(effects)

    def coefficients(self, y: Floats) -> Floats:
        """The least-squares solution, with NaN for each column that was set aside."""
        result = np.full((len(self.pivot), y.shape[1]), np.nan)
        effects = self.times(y, transpose=True)[: self.rank]
        for k in reversed(range(self.rank)):
            result[self.pivot[k]] = solved = effects[k] / self.packed[k, k]
            effects[:k] -= np.outer(self.packed[:k, k], solved)
        return result


def _eliminate(block: Floats) -> float:
    """Clear the first column below its top, store its reflector there, and return the lead."""
    column = block[:, 0]
    if not (length := float(np.linalg.norm(column))):
        return 0.0
    length = -length if column[0] < 0 else length
    column *= 1 / length
    column[0] += 1
    _reflect(column, block[:, 1:])
    lead, column[0] = float(column[0]), -length
    return lead


def _reflect(reflector: Floats, block: Floats) -> None:
    block -= np.outer(reflector @ block / reflector[0], reflector).T
