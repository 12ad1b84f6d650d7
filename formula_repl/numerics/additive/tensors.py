"""Surfaces as products of curves, with a penalty along each variable (Wood, 2017, section 5.6)."""

from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.additive.bases import CubicSplines, Penalised
from formula_repl.numerics.arrays import Floats


@dataclass(frozen=True)
class TensorProducts:
    """`mixtures` weighs the products of the margins' splines, the last margin varying fastest."""

    margins: list[CubicSplines]
    mixtures: Floats

    def at(self, points: Floats) -> Floats:
        columns = [margin.at(points[:, [place]]) for place, margin in enumerate(self.margins)]
        return reduce(_row_products, columns) @ self.mixtures


class Tensor(NamedTuple):
    """Each of `penalties` is a diagonal, in the coordinates that the columns of `axes` give."""

    functions: TensorProducts
    axes: Floats
    penalties: Floats


def tensor_product(margins: list[Penalised], points: Floats, is_centred: bool) -> Tensor:
    """To be centred, each margin's splines must add up to 1."""
    splines = [own for own, _, _ in margins if isinstance(own, CubicSplines)]
    pairs = [_eigenpairs(margin, is_centred) for margin in margins]
    axes = reduce(lambda a, b: np.kron(a, b).astype(float), [own for _, own in pairs])
    x = TensorProducts(splines, np.eye(len(axes))).at(points)
    grids = np.meshgrid(*(sizes for sizes, _ in pairs), indexing="ij")
    scales = [
        np.abs(x).sum(axis=1).max() ** 2 / np.abs(m.penalty).sum(axis=0).max() for m in margins
    ]
    penalties = np.array([grid.ravel() * scale for grid, scale in zip(grids, scales, strict=True)])
    if not is_centred:
        return Tensor(TensorProducts(splines, np.eye(len(axes))), axes, penalties)
    # The first axis is the constant. No penalty feels it, so it can centre each of the others.
    means, penalties = x.mean(axis=0), penalties[:, 1:]
    centring = np.linalg.qr(means[:, None], "complete")[0][:, 1:].astype(float)
    axes, is_free = centring.T @ (axes[:, 1:] - means @ axes[:, 1:]), ~penalties.any(axis=0)
    free = np.linalg.qr(axes[:, is_free])[0]
    axes -= free @ (free.T @ axes)
    axes[:, is_free] = free
    return Tensor(TensorProducts(splines, centring), axes, penalties)


def _eigenpairs(margin: Penalised, is_constant_first: bool) -> tuple[Floats, Floats]:
    sizes, directions = np.linalg.eigh(margin.penalty)
    sizes[: margin.free] = 0
    if is_constant_first:
        free = directions[:, : margin.free]
        directions[:, : margin.free] = free @ np.linalg.qr(free.sum(axis=0)[:, None], "complete")[0]
    return sizes, directions


def _row_products(slower: Floats, faster: Floats) -> Floats:
    products = slower[:, :, None] * faster[:, None, :]
    return products.reshape(len(slower), slower.shape[1] * faster.shape[1])
