"""How much each row sways a fit (Belsley, Kuh and Welsch, 1980; Williams, 1987).

Everything follows from the leverages, so no row is ever refitted and no n by n matrix
is formed. Rows of weight zero are left out: `rows` says which ones remain.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.lazy import cached_property
from formula_repl.models.regression import Regression
from formula_repl.numerics import special
from formula_repl.numerics.solver.families import NegativeBinomial
from formula_repl.numerics.solver.q_basis import covariance_root
from formula_repl.values.core import Floats, Ints, Mask, Vector
from formula_repl.values.limits import require_memory

# A leverage this close to one is one: the row is fitted exactly, whatever its response.
_LEVERAGE_ROUNDING = 1e-13
_RANK_ROUNDING = 1e-10


class Measures(NamedTuple):
    """Columns of DFBETAS, then DFFITS, covariance ratio, Cook's distance and leverage."""

    values: Floats
    is_large: Mask


@dataclass(frozen=True)
class Influence:
    fit: Regression

    @property
    def rows(self) -> Ints:
        return self.fit.counted_rows

    @property
    def labels(self) -> Vector:
        labels = self.fit.frame.row_labels
        return labels if len(self.rows) == len(labels) else labels.take(self.rows)

    @cached_property
    def hat(self) -> Floats:
        """The leverages."""
        hat = self.fit.leverages[self.rows]
        return np.where(hat > 1 - _LEVERAGE_ROUNDING, 1.0, hat)

    @cached_property
    def residuals(self) -> Floats:
        """Weighted residuals; for a glm, deviance residuals."""
        return np.where(self.hat < 1, self.fit.residuals_of("deviance")[self.rows], 0)

    @cached_property
    def pearson_residuals(self) -> Floats:
        return self.fit.residuals_of("pearson")[self.rows]

    @cached_property
    def sigma(self) -> float:
        return float(np.sqrt(self.residuals @ self.residuals / np.float64(self.fit.df_residual)))

    @cached_property
    def deleted_sigma(self) -> Floats:
        """The residual standard error without each row."""
        remaining = self.residuals @ self.residuals - self.residuals * self._deleted_residuals
        return np.sqrt(remaining / np.float64(self.fit.df_residual - 1))

    @cached_property
    def dfbeta(self) -> Floats:
        """How far each estimated coefficient would fall without each row."""
        fit, solution = self.fit, self.fit.solution
        require_memory(fit.frame.nrow * fit.rank, "the change in each coefficient for each row")
        root = covariance_root(solution)
        bases = (solution.orthonormal(x) for _, x in fit.design.blocks())
        changes = np.concatenate([basis @ root.T for basis in bases])
        pull: Floats = self._deleted_residuals * np.sqrt(self._weights)
        return changes[self.rows] * pull[:, None]

    @property
    def dfbetas(self) -> Floats:
        spread = np.sqrt(np.diag(self.fit.solution.unscaled_covariance))
        return self.dfbeta / np.outer(self.deleted_sigma, spread)

    @property
    def dffits(self) -> Floats:
        return _finite(self.residuals * np.sqrt(self.hat) / (self.deleted_sigma * (1 - self.hat)))

    @property
    def covratio(self) -> Floats:
        return _finite((self.deleted_sigma / self.sigma) ** (2 * self.fit.rank) / (1 - self.hat))

    @property
    def cooks_distance(self) -> Floats:
        return self.standardised(pearson=True) ** 2 * self.hat / (1 - self.hat) / self.fit.rank

    def standardised(self, *, pearson: bool = False) -> Floats:
        """Residuals over their standard errors."""
        residuals = self.pearson_residuals if pearson else self.residuals
        return _finite(residuals / np.sqrt(self.fit.dispersion * (1 - self.hat)))

    @property
    def predictive(self) -> Floats:
        """Each row's residual from the fit to the other rows."""
        return _finite(self.residuals / (1 - self.hat))

    @property
    def studentised(self) -> Floats:
        """Residuals over standard errors that are estimated without their own row."""
        squares = self.residuals**2 + self.hat * self.pearson_residuals**2 / (1 - self.hat)
        roots = np.copysign(np.sqrt(squares), self.residuals)
        # R estimates a scale here even for a negative binomial fit.
        family = self.fit.family
        has_known_scale = family.dispersion is not None and not isinstance(family, NegativeBinomial)
        return _finite(roots if has_known_scale else roots / self.deleted_sigma)

    def measures(self) -> Measures:
        """The deletion diagnostics side by side, and which pass their usual cut-offs."""
        rank, df = self.fit.rank, self.fit.df_residual
        if df <= 0:
            raise RxError("too few cases, n < k")
        dfbetas, dffits, covratio = self.dfbetas, self.dffits, self.covratio
        is_large = [
            np.abs(dfbetas) > 1,
            np.abs(dffits) > 3 * math.sqrt(rank / df),
            np.abs(1 - covratio) > 3 * rank / df,
            (cook := self.cooks_distance) > special.fdtri(rank, df, 0.5),
            self.hat > 3 * rank / (rank + df),
        ]
        values = np.column_stack([dfbetas, dffits, covratio, cook, self.hat])
        return Measures(values, np.column_stack(is_large))

    @property
    def _weights(self) -> Floats | float:
        weights = self.fit.solver_weights
        return 1.0 if weights is None else weights[self.rows]

    @property
    def _deleted_residuals(self) -> Floats:
        return self.residuals / np.where(self.hat < 1, 1 - self.hat, 1)


def leverages(x: Floats) -> Floats:
    """The leverages of a plain matrix, whose columns need not be independent."""
    sizes = np.linalg.norm(x, axis=0)
    basis, lengths, _ = np.linalg.svd(x / np.where(sizes > 0, sizes, 1), full_matrices=False)
    return np.asarray(np.sum(basis[:, lengths > _RANK_ROUNDING * lengths[0]] ** 2, axis=1))


def _finite(numbers: Floats) -> Floats:
    return np.where(np.isinf(numbers), np.nan, numbers)
