"""The kinds of standard error, each with its allowance for small samples."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from formula_repl.errors import RxError, advise
from formula_repl.models.families.panel.absorbed import crossed, exact_count
from formula_repl.models.families.panel.stage import Stage
from formula_repl.models.inference.robust import without_negative_variances
from formula_repl.numerics.absorption.absorber import Absorber
from formula_repl.numerics.absorption.clusters import bias_reduced, clustered_products
from formula_repl.numerics.absorption.effects import Effect
from formula_repl.numerics.absorption.regression import cross_products
from formula_repl.values.core import Floats, Ints
from formula_repl.values.limits import require_memory

_NEARLY_ONE = 1 - 1e-10


class SmallSample(NamedTuple):
    """fixest's `ssc`, which can spell the other packages' choices too.

    K counts the parameters, and G the clusters. `effects` says which of the fixed effects are
    in K: all, none, those not nested in a cluster, or only the constant that they hold.
    """

    adjusts_for_k: bool = True
    effects: Literal["nonnested", "none", "full", "constant"] = "nonnested"
    is_exact: bool = False
    adjusts_for_g: bool = True
    g: Literal["min", "conventional"] = "min"
    t_df: Literal["min", "conventional"] | float = "min"

    def parameters(self, stage: Stage, nested: tuple[Effect, ...] = ()) -> int:
        if self.effects in ("none", "constant"):
            return stage.rank + (self.effects == "constant")
        count = exact_count(stage.effects) if self.is_exact else stage.effect_count
        if self.effects == "nonnested" and nested:
            count = max(1, count - sum(effect.size - 1 for effect in nested))
        return stage.rank + count

    def k_factor(self, rows: int, nrow: int, parameters: int) -> float:
        if not self.adjusts_for_k:
            return 1
        return rows / (nrow - parameters) if nrow > parameters else math.nan

    def g_factor(self, groups: int) -> float:
        return groups / (groups - 1) if self.adjusts_for_g else 1

    def df(self, residual: int, groups: int | None = None) -> float:
        if not isinstance(self.t_df, str):
            return self.t_df
        return max(residual, 1) if groups is None or self.t_df == "conventional" else groups - 1


class Covariance(NamedTuple):
    """`df` is for tests, and `parameters` is the K that was allowed for."""

    matrix: Floats
    df: float
    parameters: int
    # Where each coefficient has degrees of freedom of its own.
    each_df: Floats | None = None


@dataclass(frozen=True)
class Errors(ABC):
    label: str
    small_sample: SmallSample

    @abstractmethod
    def of(self, stage: Stage) -> Covariance: ...

    def matrix_of(self, stage: Stage) -> Floats:
        return self.of(stage).matrix

    def _served(
        self, stage: Stage, filling: Floats, parameters: int, groups: int | None = None
    ) -> Covariance:
        root, df = stage.regression.root, self.small_sample.df(stage.nrow - parameters, groups)
        return Covariance(root @ filling @ root.T, df, parameters)


class Classical(Errors):
    def of(self, stage: Stage) -> Covariance:
        count, rows = self.small_sample.parameters(stage), stage.nrow - 1
        variance = stage.dispersion or stage.residual_ss / max(rows, 1)
        variance *= self.small_sample.k_factor(rows, stage.nrow, count)
        return self._served(stage, variance * np.eye(stage.rank), count)


@dataclass(frozen=True)
class Robust(Errors):
    """White's, with each square divided by this power of one less its leverage: 1 for HC2."""

    leverage_power: int = 0

    def of(self, stage: Stage) -> Covariance:
        scores, count = stage.basis_scores, self.small_sample.parameters(stage)
        if not self.leverage_power:
            factor = self.small_sample.k_factor(stage.nrow, stage.nrow, count)
            return self._served(stage, factor * cross_products(scores), count)
        # A row that is fitted exactly has no residual to scale up.
        left = np.where(stage.leverages < _NEARLY_ONE, 1 - stage.leverages, np.inf)
        return self._served(
            stage, cross_products(scores / left ** (self.leverage_power / 2)), count
        )


@dataclass(frozen=True)
class Clustered(Errors):
    """Several clusterings are added, less their overlaps (Cameron, Gelbach and Miller, 2011)."""

    clusters: tuple[Effect, ...]
    # The places of the fixed effects that lie within a clustering.
    nested: tuple[int, ...]

    @property
    def fewest(self) -> int:
        fewest = min(clusters.size for clusters in self.clusters)
        if fewest < 2:
            raise RxError("clustered standard errors need at least two clusters")
        return fewest

    def of(self, stage: Stage) -> Covariance:
        scores, small, fewest = stage.basis_scores, self.small_sample, self.fewest
        filling = np.zeros((stage.rank, stage.rank))
        for size in range(1, len(self.clusters) + 1):
            for chosen in combinations(self.clusters, size):
                clusters = reduce(crossed, chosen)
                factor = small.g_factor(fewest if small.g == "min" else clusters.size)
                filling -= (-1) ** size * factor * clustered_products(scores, clusters)
        count = small.parameters(stage, tuple(stage.effects[place] for place in self.nested))
        filling *= small.k_factor(stage.nrow - 1, stage.nrow, count)
        found = self._served(stage, filling, count, fewest)
        if len(self.clusters) > 1 and np.isfinite(filling).all():
            repaired = without_negative_variances(found.matrix)
            if repaired is not found.matrix:
                advise("the multiway covariance matrix had negative eigenvalues, now set to zero")
                return found._replace(matrix=repaired)
        return found


class BiasReduced(Clustered):
    """CR2. An effect within the clusters changes nothing (Pustejovsky and Tipton, 2018)."""

    def of(self, stage: Stage) -> Covariance:
        basis, weights = stage.basis.T, stage.weights
        loadings = basis @ stage.regression.root.T
        loadings = loadings if weights is None else loadings * weights[:, None]
        basis = np.hstack([basis, self._crossing_basis(stage)])
        found = bias_reduced(basis, weights, loadings, stage.residuals, self.clusters[0])
        return Covariance(
            found.covariance, self.fewest - 1, stage.nrow - stage.df_residual, found.df
        )

    def _crossing_basis(self, stage: Stage) -> Floats:
        """Orthonormal columns for what the other effects add to those within the clusters."""
        nested = self.nested if stage.weights is None else ()
        crossing = [effect for place, effect in enumerate(stage.effects) if place not in nested]
        if not crossing:
            return np.zeros((stage.nrow, 0))
        require_memory(6 * stage.nrow * sum(e.size for e in crossing), "CR2 with these effects")
        dummies = [(e.codes == level) * 1.0 for e in crossing for level in range(e.size)]
        within = Absorber([stage.effects[place] for place in nested]).within(dummies).columns
        weighted = within if stage.weights is None else within * stage.weights
        values, axes = np.linalg.eigh(weighted @ within.T)
        counts = values > 1e-10 * max(values[-1], 1)
        return np.asarray(within.T @ (axes[:, counts] / np.sqrt(values[counts])))


@dataclass(frozen=True)
class Autocorrelated(Errors):
    """Newey and West's within each unit, or with no units Driscoll and Kraay's across them all."""

    periods: Effect
    units: Effect | None
    lag: int

    def of(self, stage: Stage) -> Covariance:
        small, count = self.small_sample, self.small_sample.parameters(stage)
        if self.periods.size < 2:
            raise RxError("standard errors with lags need at least two periods")
        filling = lagged_products(stage.basis_scores, self.periods, self.units, self.lag)
        filling *= small.k_factor(stage.nrow - 1, stage.nrow, count) * small.g_factor(
            self.periods.size
        )
        return self._served(stage, filling, count, self.periods.size)


@dataclass(frozen=True)
class Given(Errors):
    """A matrix from elsewhere."""

    matrix: Floats

    def of(self, stage: Stage) -> Covariance:
        if len(self.matrix) != stage.rank:
            raise RxError("the covariance matrix that was given is for the second stage alone")
        count = self.small_sample.parameters(stage)
        return Covariance(self.matrix, self.small_sample.df(stage.nrow - count), count)


def lagged_products(scores: Floats, periods: Effect, units: Effect | None, lag: int) -> Floats:
    """Products of each unit's scores up to `lag` periods apart, with Bartlett's weights."""
    moments: Ints = periods.codes
    if units is not None:
        moments = moments + units.codes * (periods.size + lag)
    distinct, codes = np.unique(moments, return_inverse=True)
    totals = np.array([np.bincount(codes, score) for score in scores]).reshape(-1, len(distinct))
    products = totals @ totals.T
    for gap in range(1, min(lag, periods.size) + 1):
        earlier = np.searchsorted(distinct, distinct - gap)
        exists = distinct[earlier] == distinct - gap
        pairs = totals[:, exists] @ totals[:, earlier[exists]].T
        products += (1 - gap / (lag + 1)) * (pairs + pairs.T)
    return np.asarray(products)


def nested_places(stage: Stage, clusters: tuple[Effect, ...]) -> tuple[int, ...]:
    return tuple(
        place
        for place, effect in enumerate(stage.effects)
        if effect.has_intercept and any(effect.is_nested_in(each.codes) for each in clusters)
    )
