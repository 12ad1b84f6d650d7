"""Sandwich covariances, which hold when the errors are unequal or correlated.

Each is `root @ filling @ root.T`, where the filling sums products of the rows' scores. The
scores are taken in the basis of Q, so a badly scaled design loses no digits. Rows of
weight zero are left out, as if they were not in the data.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, listing, warn
from formula_repl.models.diagnostics.influence import Influence
from formula_repl.models.families.glm.fit import GlmFit, Regression, residuals_of
from formula_repl.numerics.solver.q_basis import covariance_root, uncentred_triangle
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Floats, Mask
from formula_repl.values.grouping import Groups, combinations
from formula_repl.values.limits import require_memory

RowCorrection = Literal["HC3", "const", "HC", "HC0", "HC1", "HC2", "HC4", "HC4m", "HC5"]
ClusterCorrection = Literal["HC0", "HC1", "HC2", "HC3", "HC"]

_NEARLY_ONE = 1 - 1.5e-8
_TINY = 1e-100


@dataclass(frozen=True)
class Sandwich:
    fit: Regression

    @cached_property
    def influence(self) -> Influence:
        return Influence(self.fit)

    @cached_property
    def weights(self) -> Floats:
        weights = self.fit.solver_weights
        return np.ones(self.fit.nobs) if weights is None else weights[self.influence.rows]

    @cached_property
    def residuals(self) -> Floats:
        """What multiplies each row of the design to give its score."""
        return residuals_of(self.fit, "working")[self.influence.rows] * self.weights

    @cached_property
    def dispersion(self) -> float:
        """It divides the scores and multiplies the bread, so it cancels in a whole sandwich."""
        if isinstance(self.fit, GlmFit) and self.fit.family.dispersion is None:
            return float(np.sum(self.residuals**2) / self.weights.sum())
        return 1.0

    @cached_property
    def basis(self) -> Floats:
        require_memory(2 * self.fit.frame.nrow * self.fit.rank, "the scores of each row")
        blocks = [self.fit.solution.orthonormal(x) for _, x in self.fit.design.blocks()]
        return np.concatenate(blocks)[self.influence.rows]

    @cached_property
    def scores(self) -> Floats:
        return self.basis * self.residuals[:, None]

    @property
    def bread(self) -> Floats:
        return self.fit.solution.unscaled_covariance * self.fit.nobs * self.dispersion

    def covariance(self, filling: Floats) -> Floats:
        root = covariance_root(self.fit.solution)
        return root @ filling @ root.T

    def meat(self, filling: Floats) -> Floats:
        triangle = uncentred_triangle(self.fit.solution)
        return triangle.T @ filling @ triangle / (self.fit.nobs * self.dispersion**2)

    def exactly_fitted(self) -> list[str]:
        """The rows of leverage one, whose residuals say nothing of their variance."""
        return text_items(self.influence.labels.take(np.flatnonzero(self._is_exact)))

    def row_variances(self, correction: RowCorrection) -> Floats:
        """MacKinnon and White (1985); HC4, HC4m and HC5 are by Cribari-Neto and others."""
        squares, df = self.residuals**2, np.float64(self.fit.df_residual)
        if correction == "const":
            return self.weights * np.sum(squares / self.weights) / df
        if correction in ("HC", "HC0", "HC1"):
            return squares * (self.fit.nobs / df if correction == "HC1" else 1)
        hat = self.influence.hat
        if self._is_exact.any():
            rows = listing(self.exactly_fitted())
            warn(f"{correction} covariances are undefined for hat values of 1, as for {rows}")
        relative = hat / hat.mean()
        power = {
            "HC2": 1,
            "HC3": 2,
            "HC4": np.minimum(relative, 4),
            "HC4m": np.minimum(relative, 1) + np.minimum(relative, 1.5),
            "HC5": np.minimum(relative, max(4, 0.7 * relative.max())) / 2,
        }[correction]
        return np.where(hat < 1, squares / (1 - hat) ** power, np.nan)

    def independent_filling(self, variances: Floats) -> Floats:
        by_row = np.zeros(self.fit.frame.nrow)
        by_row[self.influence.rows] = variances
        filling = np.zeros((self.fit.rank, self.fit.rank))
        for rows, x in self.fit.design.blocks():
            basis = self.fit.solution.orthonormal(x)
            filling += basis.T @ (basis * by_row[rows, None])
        return filling

    def clustered_filling(
        self, clusterings: Sequence[Groups], correction: ClusterCorrection, *, adjust: bool
    ) -> Floats:
        """Several clusterings are added, less their overlaps (Cameron, Gelbach, Miller, 2011)."""
        filling = np.zeros((self.fit.rank, self.fit.rank))
        for size in range(1, len(clusterings) + 1):
            for chosen in itertools.combinations(clusterings, size):
                clusters = combinations(chosen, self.fit.nobs)
                if (count := clusters.size) < 2:
                    raise RxError("clustered covariances need at least two clusters")
                totals = self._cluster_totals(clusters, correction)
                filling -= (-1) ** size * (count / (count - 1) if adjust else 1) * totals.T @ totals
        if correction == "HC1":
            filling *= (self.fit.nobs - 1) / np.float64(self.fit.df_residual)
        return filling

    def _cluster_totals(self, clusters: Groups, correction: ClusterCorrection) -> Floats:
        totals = np.array([np.bincount(clusters.codes, x) for x in self.scores.T], float).T
        if correction not in ("HC2", "HC3"):
            return totals
        # Bell and McCaffrey (2002): a cluster's residuals are stretched by a power of its block
        # of I - QQ'W. That follows from the eigenvalues of Q'WQ, which is small.
        power = -0.5 if correction == "HC2" else -1
        for cluster, rows in enumerate(clusters.rows()):
            basis = self.basis[rows]
            weighted = basis * self.weights[rows, None]
            shares, axes = np.linalg.eigh(basis.T @ weighted)
            shares = shares.clip(_TINY)
            gains = np.where(shares < _NEARLY_ONE, np.expm1(power * np.log1p(-shares)) / shares, -1)
            pull = axes @ (gains * (self.residuals[rows] @ weighted @ axes))
            totals[cluster] += basis.T @ (basis @ pull)
        return np.asarray(totals * np.sqrt(1 - 1 / len(totals)))

    @property
    def _is_exact(self) -> Mask:
        return self.influence.hat > _NEARLY_ONE


def without_negative_variances(covariance: Floats) -> Floats:
    values, axes = np.linalg.eigh(covariance)
    return np.asarray(axes * values.clip(0) @ axes.T) if values.min() < 0 else covariance
