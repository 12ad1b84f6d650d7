"""A factorisation of A = Λ'Z'WZΛ + I that removes the largest grouping first.

That grouping's part of A is block diagonal, so it is factorised as one batch of small blocks.
What remains, the Schur complement, is dense and as wide as the other groupings' effects.
"""

from functools import cached_property
from typing import Any

import numpy as np

from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.mixed.dense import dense_factor
from formula_repl.numerics.mixed.effects import Blocks, Effects, sums_by

# Dense products beat sparse ones once this share of the numbers is not zero.
_DENSE_SHARE = 0.04
_FEW_CELLS = 2**15
_BLOCK_CELLS = 2**21


class BlockedPlan:
    """Where each number of A goes. It depends on the pattern alone, so it is made once."""

    def __init__(self, effects: Effects) -> None:
        self.effects = effects
        self.head = effects.starts[1]
        self.tail = effects.size - self.head
        self.links = [pair for pair in effects.cells if pair[0] == 0 and pair[1] > 0]
        self.corner = {}
        for pair in effects.cells:
            if pair[0] > 0:
                rows, columns = effects.places(pair)
                self.corner[pair] = rows - self.head, columns - self.head
        places = [effects.places(pair) for pair in self.links]
        spots = [(rows * self.tail + columns - self.head).ravel() for rows, columns in places]
        # Of the links between the first grouping and the others, in a (head, tail) matrix.
        self.spots = np.concatenate([np.zeros(0, dtype=np.int64), *spots])
        cells = self.head * self.tail
        self.is_dense = cells <= _FEW_CELLS or len(self.spots) >= _DENSE_SHARE * cells
        if not self.is_dense:
            self.order = np.argsort(self.spots, kind="stable")
            self.rows, self.columns = np.divmod(self.spots[self.order], self.tail)
            self.row_starts = np.searchsorted(self.rows, np.arange(self.head + 1))

    def factorise(self, blocks: Blocks) -> "BlockedFactor":
        return BlockedFactor(self, blocks)

    def link_matrix(self, values: Floats) -> Any:
        """A dense or sparse matrix with `values` at the links."""
        if self.is_dense:
            matrix = np.zeros(self.head * self.tail)
            matrix[self.spots] = values
            return matrix.reshape(self.head, self.tail)
        from scipy.sparse import csr_array

        return csr_array(
            (values[self.order], self.columns, self.row_starts), (self.head, self.tail)
        )

    def product_at_links(self, links: Any, square: Floats) -> Floats:
        """`links @ square`, at the links only."""
        if self.is_dense:
            return np.asarray((links @ square).ravel()[self.spots])
        values = np.empty(len(self.spots))
        step = max(1, _BLOCK_CELLS // self.tail)
        for start in range(0, self.head, step):
            stop = min(start + step, self.head)
            part = slice(self.row_starts[start], self.row_starts[stop])
            product = links[start:stop] @ square
            values[self.order[part]] = product[self.rows[part] - start, self.columns[part]]
        return values


class BlockedFactor:
    """Of the matrix `blocks` plus the identity."""

    def __init__(self, plan: BlockedPlan, blocks: Blocks) -> None:
        self._plan = plan
        self._whitener, self.log_determinant = _inverse_cholesky(blocks[0, 0])
        if not plan.tail:
            return
        cells = plan.effects.cells
        self._at_links = {pair: self._whitener.take(cells[pair].first, -1) for pair in plan.links}
        self._link_blocks = {
            pair: np.einsum("abn,bcn->acn", whitener, blocks[pair])
            for pair, whitener in self._at_links.items()
        }
        self._links = plan.link_matrix(np.concatenate([*self._link_blocks.values()], axis=None))
        explained = self._links.T @ self._links
        complement = -(explained if plan.is_dense else explained.toarray())
        for pair, places in plan.corner.items():
            complement[places] += blocks[pair]
        self._corner = dense_factor(complement)
        self.log_determinant += self._corner.log_determinant

    def solve(self, stacked: Floats) -> Floats:
        """The inverse times a vector, or times each row of a matrix."""
        plan, leading = self._plan, stacked.shape[:-1]
        by_level = (*leading, *self._whitener.shape[1:])
        head = stacked[..., : plan.head].reshape(by_level)
        head = np.einsum("abl,...bl->...al", self._whitener, head).reshape(*leading, plan.head)
        tail = stacked[..., plan.head :]
        if plan.tail:
            tail = self._corner.solve(tail - head @ self._links)
            head -= tail @ self._links.T
        head = np.einsum("bal,...bl->...al", self._whitener, head.reshape(by_level))
        return np.concatenate([head.reshape(*leading, plan.head), tail], axis=-1)

    @cached_property
    def inverse(self) -> Blocks:
        """The inverse, only where Z'Z is not zero."""
        plan, whitener = self._plan, self._whitener
        inverse: Blocks = {}
        middle = whitener
        if plan.tail:
            corner = self._corner.inverse()
            inverse = {pair: corner[places] for pair, places in plan.corner.items()}
            products, start = plan.product_at_links(self._links, corner), 0
            for pair, block in self._link_blocks.items():
                product = products[start : start + block.size].reshape(block.shape)
                start += block.size
                inverse[pair] = -np.einsum("ban,bcn->acn", self._at_links[pair], product)
                through = np.einsum("acn,bcn->abn", block, inverse[pair])
                middle = middle - sums_by(plan.effects.cells[pair].first, middle.shape[2], through)
        inverse[0, 0] = np.einsum("bal,bcl->acl", whitener, middle)
        return inverse


def _inverse_cholesky(blocks: Floats) -> tuple[Floats, float]:
    """For each block B, the inverse of the lower factor of B + I; and the log determinant."""
    width = len(blocks)
    identity = np.eye(width)[:, :, None]
    work = np.empty((width, 2 * width, blocks.shape[2]))
    work[:, :width], work[:, width:] = blocks + identity, identity
    log_determinant = 0.0
    for row in range(width):
        pivots = work[row, row]
        if not pivots.min() > 0:
            raise np.linalg.LinAlgError
        log_determinant += float(np.log(pivots).sum())
        work[row] /= np.sqrt(pivots)
        work[row + 1 :] -= work[row, row + 1 : width, None] * work[row]
    return work[:, width:], log_determinant
