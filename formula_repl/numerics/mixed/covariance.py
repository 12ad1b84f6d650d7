"""How the parameters theta make each random term's covariance.

A term's columns are first made orthogonal and of unit size, as far as its shape allows, so that
neither the units nor the origin of a predictor matter to the optimiser. In those coordinates
its factor T is a sum of fixed matrices, each times one parameter. No parameter is bounded.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints
from formula_repl.numerics.mixed.effects import Effects, Factors, Grouping
from formula_repl.numerics.mixed.factorisation import plan_for

# "identity" has one variance and no correlation; "exchangeable" has one of each.
Shape: TypeAlias = Literal["unstructured", "diagonal", "identity", "exchangeable"]

_COLLINEAR = 1e-11


class RandomTerm(NamedTuple):
    """`columns` is (width, rows). Terms with the same `group` have the same level codes."""

    group: str
    codes: Ints
    levels: int
    columns: Floats
    shape: Shape = "unstructured"


class Placed(NamedTuple):
    """A term's grouping, its columns there, and the triangle R with columns = R' standard ones."""

    grouping: int
    span: slice
    triangle: Floats
    parameters: slice


def standardised(columns: Floats) -> tuple[Floats, Floats]:
    """Orthogonal rows Q with a mean square of one, and the triangle R with columns = R'Q."""
    triangle = _triangle(columns)
    return np.linalg.inv(triangle).T @ columns, triangle


def _triangle(columns: Floats) -> Floats:
    triangle = np.linalg.qr(columns.T, mode="r") / np.sqrt(columns.shape[1])
    return np.asarray(np.where(triangle.diagonal() < 0, -1, 1)[:, None] * triangle)


def _term_triangle(term: RandomTerm) -> Floats:
    sizes = np.sqrt(np.einsum("an,an->a", term.columns, term.columns) / len(term.codes))
    sizes[sizes == 0] = 1
    if term.shape in ("identity", "exchangeable"):
        return np.eye(len(sizes)) * float(sizes.mean())
    if term.shape == "unstructured" and 1 < len(sizes) <= len(term.codes):
        triangle = _triangle(term.columns)
        if (triangle.diagonal() > _COLLINEAR * sizes).all():
            return triangle
    return np.diag(sizes)


def pattern(shape: Shape, width: int) -> Floats:
    """The matrices whose weighted sum is a factor of that shape."""
    identity = np.eye(width)
    if shape == "identity" or width == 1:
        return identity[None]
    if shape == "exchangeable":
        return np.array([identity - 1 / width, np.full((width, width), 1 / width)])
    columns, rows = np.triu_indices(width) if shape == "unstructured" else np.diag_indices(width)
    return np.asarray(identity[rows, :, None] * identity[columns, None, :])


def lower_factor(factor: Floats) -> Floats:
    """The lower triangle L, with no negative diagonal, for which L L' = factor factor'."""
    upper = np.asarray(np.linalg.qr(factor.T, mode="r"))
    return np.asarray(upper.T * np.where(upper.diagonal() < 0, -1, 1) + 0.0)


class Structure:
    """The random part of a model: its terms, merged into groupings, and their parameters."""

    def __init__(self, terms: Sequence[RandomTerm]) -> None:
        self.terms = terms
        sizes: dict[str, int] = {}
        for term in terms:
            sizes[term.group] = sizes.get(term.group, 0) + term.levels * len(term.columns)
        order = sorted(sizes, key=lambda group: -sizes[group])
        columns: list[list[Floats]] = [[] for _ in order]
        patterns = [pattern(term.shape, len(term.columns)) for term in terms]
        self.placed: list[Placed] = []
        self.count = 0
        for term, matrices in zip(terms, patterns, strict=True):
            grouping, triangle = order.index(term.group), _term_triangle(term)
            start = sum(map(len, columns[grouping]))
            columns[grouping].append(np.linalg.inv(triangle).T @ term.columns)
            parameters = slice(self.count, self.count + len(matrices))
            span = slice(start, start + len(triangle))
            self.placed.append(Placed(grouping, span, triangle, parameters))
            self.count += len(matrices)
        by_group = {term.group: term for term in terms}
        self.effects = Effects(
            [
                Grouping(by_group[group].codes, by_group[group].levels, np.concatenate(parts))
                for group, parts in zip(order, columns, strict=True)
            ]
        )
        self.plan = plan_for(self.effects)
        # For each grouping, the derivative of its factor in each parameter.
        self.bases = [np.zeros((self.count, g.width, g.width)) for g in self.effects.groupings]
        for placed, matrices in zip(self.placed, patterns, strict=True):
            self.bases[placed.grouping][placed.parameters, placed.span, placed.span] = matrices

    def factors(self, theta: Floats) -> list[Floats]:
        return [basis.transpose(1, 2, 0) @ theta for basis in self.bases]

    def gradient(self, slopes: Factors) -> Floats:
        """From a function's derivatives in the factors to those in the parameters."""
        gradient = np.zeros(self.count)
        for basis, slope in zip(self.bases, slopes, strict=True):
            gradient += basis.reshape(self.count, -1) @ slope.ravel()
        return gradient

    def parameters(self, factors: Factors) -> Floats:
        """The parameters that come nearest to giving these factors."""
        sizes = sum((basis**2).sum(axis=(1, 2)) for basis in self.bases)
        return self.gradient(factors) / sizes

    @property
    def start(self) -> Floats:
        return self.parameters([np.eye(g.width) for g in self.effects.groupings])

    def term_factors(self, theta: Floats) -> list[Floats]:
        """Each term's factor in the units of its own columns. It need not be triangular."""
        factors = self.factors(theta)
        return [
            np.asarray(np.linalg.inv(p.triangle) @ factors[p.grouping][p.span, p.span])
            for p in self.placed
        ]

    def term_covariances(self, theta: Floats) -> list[Floats]:
        return [factor @ factor.T for factor in self.term_factors(theta)]

    def term_effects(self, stacked: Floats) -> list[Floats]:
        """Each term's (width, levels) part of the effects b, in the units of its own columns."""
        parts = list(self.effects.split(stacked))
        return [
            np.asarray(np.linalg.inv(p.triangle) @ parts[p.grouping][p.span]) for p in self.placed
        ]

    def variance_changes(self, factors: Factors, stacked: Floats) -> Floats:
        """For each parameter, the derivative of ΛΛ' times a vector."""
        parts = []
        for basis, factor, part in zip(
            self.bases, factors, self.effects.split(stacked), strict=True
        ):
            half = basis @ factor.T
            parts.append((half + half.swapaxes(1, 2)) @ part)
        return self.effects.stack(parts, (self.count,))

    def bending(self, factors: Factors, slopes: Factors) -> Floats:
        """The part of a function's Hessian that comes from the covariance being quadratic in T.

        It is all that is left at a variance of zero, where it tells a minimum from a saddle.
        """
        bending = np.zeros((self.count, self.count))
        for basis, factor, slope in zip(self.bases, factors, slopes, strict=True):
            nudged = factor + 1e-10 * np.eye(len(factor))
            in_covariance = np.linalg.solve(nudged.T, slope.T)
            flat = basis.reshape(self.count, -1)
            bending += flat @ (in_covariance @ basis).reshape(self.count, -1).T
        return (bending + bending.T) / 2
