"""Sandwich covariances, which hold when the errors are unequal or correlated.

Each is `root @ filling @ root.T`, where the filling sums products of the rows' scores. Rows of
weight zero are left out, as if they were not in the data.
"""

import itertools
from collections.abc import Sequence
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, listing, warn
from formula_repl.lazy import cached_property
from formula_repl.models.diagnostics.influence import Influence
from formula_repl.models.protocol import HasScores
from formula_repl.models.regression import Regression
from formula_repl.numerics.solver.q_basis import covariance_root, uncentred_triangle
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Floats, Ints, Vector
from formula_repl.values.grouping import Groups, combinations
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import matrix

RowCorrection = Literal["HC3", "const", "HC", "HC0", "HC1", "HC2", "HC4", "HC4m", "HC5"]
ClusterCorrection = Literal["HC0", "HC1", "HC2", "HC3", "HC"]

_NEARLY_ONE = 1 - 1.5e-8
_TINY = 1e-100


class Sandwich:
    """From any fit's scores and bread, or from others that are given in their place."""

    def __init__(
        self, fit: HasScores, scores: Floats | None = None, bread: Floats | None = None
    ) -> None:
        self.fit, self._scores, self._bread = fit, scores, bread
        self.names = fit.estimates.without_aliased().names
        if not self.names:
            raise RxError("the model has no coefficients")

    @staticmethod
    def of(fit: HasScores) -> "Sandwich":
        return RegressionSandwich(fit) if isinstance(fit, Regression) else Sandwich(fit)

    @property
    def rows(self) -> Ints:
        return self.fit.counted_rows

    @cached_property
    def count(self) -> int:
        """The rows of the whole fit, of which `rows` may be a part."""
        return len(self.rows) if self.fit.keeps_rows else self.fit.nobs

    @property
    def df(self) -> np.float64:
        return np.float64(self.count - len(self.names))

    @cached_property
    def scores(self) -> Floats:
        """For the counted rows, in the basis that `root` and `to_coefficients` undo."""
        return (self.fit.scores if self._scores is None else self._scores)[self.rows]

    @property
    def bread(self) -> Floats:
        return self.fit.bread if self._bread is None else self._bread

    @property
    def root(self) -> Floats:
        return self.bread / self.count

    @property
    def to_coefficients(self) -> Floats:
        return np.eye(len(self.names))

    @cached_property
    def hat(self) -> Floats:
        if (leverages := self.fit.leverages) is None:
            message = (
                f"for this correction, 'x' must be a fit with leverages, not {self.fit.description}"
            )
            raise RxError(message, hint='Use type = "HC0" or "HC1".')
        return leverages[self.rows]

    def covariance(self, filling: Floats) -> Floats:
        root = self.root
        return root @ filling @ root.T

    def meat(self, filling: Floats) -> Floats:
        change = self.to_coefficients
        return change.T @ filling @ change / self.count

    def to_matrix(self, numbers: Floats) -> Vector:
        return matrix(numbers, self.names, self.names, nan_is_na=False)

    def exactly_fitted(self) -> list[str]:
        """The rows of leverage one, whose residuals say nothing of their variance."""
        return text_items(self.fit.frame.row_labels.take(self.rows[self.hat > _NEARLY_ONE]))

    def independent_filling(self, correction: RowCorrection) -> Floats:
        if correction == "const":
            raise RxError('type = "const" is for fits from lm() and glm()', hint="Use vcov().")
        return self.scores.T @ (self.scores * self.inflation(correction)[:, None])

    def inflation(self, correction: RowCorrection) -> Floats:
        """MacKinnon and White (1985); HC4, HC4m and HC5 are by Cribari-Neto and others."""
        width = np.float64(len(self.names) / self.fit.response_count)
        if correction in ("HC", "HC0", "HC1"):
            df = self.fit.df_residual if self.fit.absorbed_effects else self.count - width
            factor = self.count / np.float64(df) if correction == "HC1" else 1.0
            return np.full(len(self.rows), factor)
        hat = self.hat
        if (hat > _NEARLY_ONE).any():
            rows = listing(self.exactly_fitted())
            warn(f"{correction} covariances are undefined for hat values of 1, as for {rows}")
        relative = hat * self.count / width
        power = {
            "HC2": 1,
            "HC3": 2,
            "HC4": np.minimum(relative, 4),
            "HC4m": np.minimum(relative, 1) + np.minimum(relative, 1.5),
            "HC5": np.minimum(relative, max(4, 0.7 * relative.max(initial=0))) / 2,
        }[correction]
        return np.where(hat < 1, 1 / (1 - hat) ** power, np.nan)

    def clustered_filling(
        self,
        clusterings: Sequence[Groups],
        correction: ClusterCorrection,
        *,
        adjust: bool,
        plain_overlap: bool = False,
    ) -> Floats:
        """Several clusterings are added, less their overlaps (Cameron, Gelbach, Miller, 2011).

        With `plain_overlap`, the overlap of them all is taken as single rows, with no correction.
        """
        filling = np.zeros((len(self.names),) * 2)
        factor = (self.count - 1) / self.df if correction == "HC1" else 1
        for size in range(1, len(clusterings) + 1):
            for chosen in itertools.combinations(clusterings, size):
                clusters = combinations(chosen, len(self.scores))
                if clusters.size < 2:
                    raise RxError("clustered covariances need at least two clusters")
                if plain_overlap and size == len(clusterings) > 1:
                    share = self.independent_filling("HC0")
                else:
                    totals = self.cluster_totals(clusters, correction)
                    share = factor * totals.T @ totals
                    share *= clusters.size / (clusters.size - 1) if adjust else 1
                filling += share if size % 2 else -share
        return filling

    def cluster_totals(self, clusters: Groups, correction: ClusterCorrection) -> Floats:
        if correction in ("HC2", "HC3"):
            message = f"clustered {correction} is for fits from lm() and glm()"
            raise RxError(message, hint='Use type = "HC0" or "HC1".')
        return np.array([np.bincount(clusters.codes, x) for x in self.scores.T], float).T


class RegressionSandwich(Sandwich):
    """Its scores are taken in the basis of Q, so a badly scaled design loses no digits."""

    fit: Regression

    @cached_property
    def weights(self) -> Floats:
        weights = self.fit.solver_weights
        return np.ones(len(self.rows)) if weights is None else weights[self.rows]

    @cached_property
    def residuals(self) -> Floats:
        return self.fit.score_residuals[self.rows]

    @cached_property
    def basis(self) -> Floats:
        require_memory(2 * self.fit.frame.nrow * self.fit.rank, "the scores of each row")
        blocks = [self.fit.solution.orthonormal(x) for _, x in self.fit.design.blocks()]
        return np.concatenate(blocks)[self.rows]

    @cached_property
    def scores(self) -> Floats:
        return self.basis * self.residuals[:, None]

    @property
    def root(self) -> Floats:
        return covariance_root(self.fit.solution)

    @property
    def to_coefficients(self) -> Floats:
        return uncentred_triangle(self.fit.solution) / self.fit.score_scale

    @cached_property
    def hat(self) -> Floats:
        return Influence(self.fit).hat

    def independent_filling(self, correction: RowCorrection) -> Floats:
        squares = self.residuals**2
        if correction == "const":
            return self.filling_from(self.weights * np.sum(squares / self.weights) / self.df)
        return self.filling_from(squares * self.inflation(correction))

    def filling_from(self, variances: Floats) -> Floats:
        by_row = np.zeros(self.fit.frame.nrow)
        by_row[self.rows] = variances
        filling = np.zeros((self.fit.rank, self.fit.rank))
        for rows, x in self.fit.design.blocks():
            basis = self.fit.solution.orthonormal(x)
            filling += basis.T @ (basis * by_row[rows, None])
        return filling

    def cluster_totals(self, clusters: Groups, correction: ClusterCorrection) -> Floats:
        totals = super().cluster_totals(clusters, "HC0")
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


def without_negative_variances(covariance: Floats) -> Floats:
    values, axes = np.linalg.eigh(covariance)
    return np.asarray(axes * values.clip(0) @ axes.T) if values.min() < 0 else covariance
