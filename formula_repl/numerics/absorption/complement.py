"""The equations for the other effects, once the largest is eliminated: its Schur complement.

With A the diagonal cross-products of the largest effect's columns, B those of the others and
C those between them, the complement is S = B - C'A⁻¹C. It is singular, since effects overlap,
and any solution will do. A small S is solved directly. A large one is left to conjugate
gradients, which need few steps if the levels are well mixed. If they are not, S is thin, and
its sparse factors finish the work.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import accumulate, combinations, pairwise

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.absorption.strands import Strand, Table, cross_table
from formula_repl.numerics.arrays import Floats

_MOST_SOLVED_DIRECTLY = 400
# An eigenvalue of the scaled complement below this is an overlap between effects.
_OVERLAP = 1e-11
# The error allowed in a sum of squares: a share of what is left of it, or of the whole.
_SHARE_OF_REST, _SHARE_OF_WHOLE = 1e-16, 1e-23
# Plain steps go on while each cuts the error to this share of what it was, on average.
_GOOD_PROGRESS, _TRIAL_STEPS = 0.3, 3
_MOST_STEPS = 20_000
# The complement and its factors may have this many entries for each row of data, or in all.
_ENTRIES_PER_ROW, _FEW_ENTRIES = 8, 2**21
# Added to the diagonal so that factors exist. The steps that follow take its effect out.
_RIDGE = 1e-10

_Map = Callable[[Floats], Floats]


class Complement:
    """Right-hand sides and solutions have a row for each level and a column for each variable."""

    def __init__(self, largest: list[Strand], others: list[Strand], weights: Floats | None) -> None:
        self._nrow = len(largest[0].effect.codes)
        self._inverses = [strand.inverse_squares[:, None] for strand in largest]
        self._diagonal = np.concatenate([strand.squares for strand in others])
        self._scaling = np.concatenate([strand.inverse_squares for strand in others])[:, None]
        ends = accumulate((strand.size for strand in others), initial=0)
        self.places = [slice(start, end) for start, end in pairwise(ends)]
        self._between = [[cross_table(a, b, weights) for b in others] for a in largest]
        self._among = {
            (i, j): cross_table(a, b, weights)
            for (i, a), (j, b) in combinations(enumerate(others), 2)
            if a.effect is not b.effect
        }

    def gathered(self, by_largest: list[Floats]) -> Floats:
        """C' times multipliers of the largest effect's columns."""
        parts = zip(self._between, by_largest, strict=True)
        return np.asarray(sum(np.vstack([table.T @ x for table in tables]) for tables, x in parts))

    def followers(self, solution: Floats) -> list[Floats]:
        """A⁻¹C times a solution: what the largest effect gives up to the others."""
        return [
            inverse
            * sum(table @ solution[at] for table, at in zip(tables, self.places, strict=True))
            for tables, inverse in zip(self._between, self._inverses, strict=True)
        ]

    def solve(self, right: Floats, rest: Floats, whole: Floats) -> Floats:
        """`rest` is what the largest effect leaves of each variable's `whole` sum of squares."""
        if len(right) <= _MOST_SOLVED_DIRECTLY:
            return np.asarray(self.root @ (self.root.T @ right))
        descent = _Descent(right, rest, whole)
        if descent.run(self._times, self._scaled, while_quick=True):
            return descent.solution
        matrix = self._sparse
        times = self._times if matrix is None else matrix.__matmul__
        if not descent.run(times, self._factors or self._scaled, while_quick=False):
            raise RxError(
                f"the fixed effects could not be absorbed in {_MOST_STEPS:,} steps",
                hint="Their levels are barely connected, or the weights differ enormously.",
            )
        return descent.solution

    def _times(self, solution: Floats) -> Floats:
        result = self._diagonal[:, None] * solution - self.gathered(self.followers(solution))
        for (i, j), table in self._among.items():
            result[self.places[i]] += table @ solution[self.places[j]]
            result[self.places[j]] += table.T @ solution[self.places[i]]
        return result

    def _scaled(self, residual: Floats) -> Floats:
        return residual * self._scaling

    @cached_property
    def root(self) -> Floats:
        """Times its transpose, this is a generalised inverse of the complement."""
        matrix = np.diag(self._diagonal)
        for (i, j), table in self._among.items():
            matrix[self.places[i], self.places[j]] = _dense(table)
            matrix[self.places[j], self.places[i]] = _dense(table).T
        for tables, inverse in zip(self._between, self._inverses, strict=True):
            rooted = [table * np.sqrt(inverse) for table in tables]
            matrix -= np.block([[_dense(a.T @ b) for b in rooted] for a in rooted])
        scale = np.sqrt(self._scaling)
        values, axes = np.linalg.eigh(matrix * scale * scale.T)
        counts = values > _OVERLAP
        return np.asarray(scale * axes[:, counts] / np.sqrt(values[counts]))

    @cached_property
    def _sparse(self) -> Table | None:
        """The complement spelt out, unless it could be much larger than the data."""
        from scipy import sparse

        blocks: list[list[Table]] = [[None] * len(self.places) for _ in self.places]
        for i, at in enumerate(self.places):
            blocks[i][i] = sparse.diags_array(self._diagonal[at])
        for (i, j), table in self._among.items():
            blocks[i][j], blocks[j][i] = sparse.coo_array(table), sparse.coo_array(table.T)
        matrix = sparse.block_array(blocks, format="csr")
        for tables, inverse in zip(self._between, self._inverses, strict=True):
            links = sparse.hstack([sparse.csr_array(table) for table in tables], format="csr")
            most = min(np.sum(np.diff(links.indptr) ** 2.0), links.shape[1] ** 2)
            if most > 4 * self._room:
                return None
            matrix = matrix - links.T @ (sparse.diags_array(inverse.ravel()) @ links)
        return matrix.tocsr()

    @cached_property
    def _factors(self) -> _Map | None:
        """Solves with the complement's sparse factors, unless they could fill up."""
        from scipy import sparse
        from scipy.sparse.linalg import splu

        if self._sparse is None:
            return None
        ridge = np.where(self._diagonal > 0, _RIDGE * self._diagonal, 1)
        matrix = (self._sparse + sparse.diags_array(ridge)).tocsc()
        if _likely_fill(matrix) > self._room:
            return None
        factors = splu(matrix, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
        return lambda residual: np.asarray(factors.solve(residual))

    @property
    def _room(self) -> int:
        return max(_ENTRIES_PER_ROW * self._nrow, _FEW_ENTRIES)


class _Descent:
    """Preconditioned conjugate gradients, for all of the variables at once."""

    def __init__(self, right: Floats, rest: Floats, whole: Floats) -> None:
        self.solution = np.zeros_like(right)
        self._residual, self._rest, self._floor = right.copy(), rest, _SHARE_OF_WHOLE * whole

    def run(self, times: _Map, precondition: _Map, *, while_quick: bool) -> bool:
        """Go on from the solution so far, and say whether it converged."""
        direction = precondition(self._residual)
        first = error = _dots(self._residual, direction)
        for step in range(_MOST_STEPS):
            is_open = error > np.maximum(_SHARE_OF_REST * self._rest, self._floor)
            if not is_open.any():
                return bool(np.isfinite(error).all())
            is_slow = (error > first * _GOOD_PROGRESS**step) & is_open
            if while_quick and step >= _TRIAL_STEPS and is_slow.any():
                break
            image = times(direction)
            length = np.where(is_open, error / np.where(is_open, _dots(direction, image), 1), 0)
            self.solution += length * direction
            self._residual -= length * image
            self._rest = self._rest - length * error
            steepest = precondition(self._residual)
            before, error = error, _dots(self._residual, steepest)
            direction = steepest + error / np.where(is_open, before, np.inf) * direction
        return False


def _likely_fill(matrix: Table) -> int:
    """The envelope of the matrix in a banded order, which holds all of its Cholesky factor.

    Levels that meet very many others, such as years, are set last, where they add a row each.
    """
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    size = matrix.shape[0]
    thin = np.flatnonzero(np.diff(matrix.indptr) <= 10 * np.sqrt(size))
    fill = (size - len(thin)) * size
    if len(thin):
        matrix = matrix[thin][:, thin]
        places = np.argsort(reverse_cuthill_mckee(matrix, symmetric_mode=True))
        fill += np.sum(places - np.minimum.reduceat(places[matrix.indices], matrix.indptr[:-1]))
    return int(fill)


def _dots(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", first, second))


def _dense(table: Table) -> Floats:
    return table if isinstance(table, np.ndarray) else np.asarray(table.toarray())
