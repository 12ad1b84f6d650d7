"""The QR decomposition in the compact form that R code sees, as LINPACK's guide lays it out."""

import math
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints
from formula_repl.numerics.lapack import packed_qr


class CompactQR(NamedTuple):
    """R is the upper triangle of `packed`. Reflector k is `leads[k]`, then column k below it."""

    packed: Floats
    leads: Floats
    pivot: Ints
    rank: int

    @classmethod
    def of(cls, x: Floats, tol: float) -> "CompactQR":
        """Columns keep their order, but one that adds less than `tol` of its norm goes last."""
        return cls._of_full_rank(x, tol) or cls.by_columns(x, tol)

    @classmethod
    def _of_full_rank(cls, x: Floats, tol: float) -> "CompactQR | None":
        """LAPACK's reflectors are the same but for their scale, unless it skips one."""
        if not 0 < x.shape[1] < len(x):
            return None
        packed, leads = packed_qr(np.array(x, order="F"))
        for k, lead in enumerate(leads.tolist()):
            column = packed[: k + 1, k].tolist()
            if not (lead and abs(column[-1]) > tol * math.hypot(*column)):
                return None
            packed[k + 1 :, k] *= lead
        return cls(packed, leads, np.arange(len(leads)), len(leads))

    @classmethod
    def by_columns(cls, x: Floats, tol: float) -> "CompactQR":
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
                reflector = self.packed[k:, k].copy()
                reflector[0] = self.leads[k]
                _reflect(reflector, result[k:])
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
            effects[:k] -= self.packed[:k, k, None] * solved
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
    block -= ((reflector @ block / reflector[0])[:, None] * reflector).T
