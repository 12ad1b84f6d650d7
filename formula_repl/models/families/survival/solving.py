"""The rows of a Cox model, and the maximum of their partial likelihood."""

from typing import NamedTuple

import numpy as np

from formula_repl.formula.design import Design
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.recipe import Recipe
from formula_repl.models.families.survival import sample
from formula_repl.models.families.survival.sample import Roles
from formula_repl.numerics.optimisation.newton import maximise, repeats_earlier
from formula_repl.numerics.survival.partial_likelihood import PartialLikelihood
from formula_repl.numerics.survival.risk_sets import FollowUp, RiskSets
from formula_repl.values.core import Floats, Ints

# A column whose information is less than this share of its variance is constant within risk sets.
_NO_INFORMATION = 1e-12


class CoxSettings(NamedTuple):
    roles: Roles
    ties: str
    is_robust: bool
    joins_near_ties: bool
    # Are the clusters the subjects that `id` named?
    has_id: bool


class CoxSolution(NamedTuple):
    """An aliased coefficient is NaN, with zeros in the covariance."""

    coefficients: Floats
    covariance: Floats
    start: Floats
    # At the start, and at the estimates.
    log_likelihoods: Floats
    score_statistic: float
    steps: int


class Sample:
    """The rows as the partial likelihood reads them."""

    def __init__(self, frame: ModelFrame, recipe: Recipe, settings: CoxSettings) -> None:
        self.follow_up: FollowUp = sample.follow_up_of(frame, settings.joins_near_ties)
        self.strata = sample.strata_of(frame, settings.roles)
        self.clusters = sample.clusters_of(frame, settings.roles)
        self.weights, self._offset = frame.weights_or_ones, frame.offset
        self.sets = RiskSets(self.follow_up, self.strata and self.strata.codes)
        self._is_efron = settings.ties == "efron"
        self.x = Design.of(frame, recipe).block(slice(None)).T
        # The baseline is reported at this centre, which R weights unless rows have a start time.
        shares = self.weights if self.follow_up.start is None else None
        self.centre = np.average(self.x, axis=1, weights=shares)
        self.x -= self.centre[:, None]

    def likelihood(self, columns: Ints | slice = slice(None)) -> PartialLikelihood:
        x = self.x[columns]
        return PartialLikelihood(self.sets, x, self.weights, self._offset, self._is_efron)

    def by_cluster(self, scores: Floats) -> Floats:
        """Weighted totals."""
        weighted = scores * self.weights[:, None]
        if self.clusters is None or not weighted.size:
            return weighted
        return np.column_stack([np.bincount(self.clusters, column) for column in weighted.T])


def chi_square(values: Floats, covariance: Floats) -> float:
    sizes = np.sqrt(covariance.diagonal())
    sizes = np.where(sizes > 0, sizes, 1)
    inverse = np.linalg.pinv(covariance / np.outer(sizes, sizes), 1e-12, hermitian=True)
    return float((values / sizes) @ inverse @ (values / sizes))


def solve(
    likelihood: PartialLikelihood, start: Floats, most_steps: int = 100
) -> tuple[CoxSolution, Floats, bool]:
    """Also which coefficients run to infinity, and whether it converged."""
    first = likelihood(start)
    sizes = np.einsum("ij,ij->i", likelihood.x, likelihood.x) * likelihood.weights.mean()
    is_flat = first.information.diagonal() <= _NO_INFORMATION * sizes
    held = repeats_earlier(np.where(is_flat | is_flat[:, None], 0, first.information))
    found = maximise(likelihood, start, held, most_steps, first)
    score = chi_square(first.gradient[~held], first.information[np.ix_(~held, ~held)])
    values, reached = np.where(held, np.nan, found.at), np.array([first.value, found.value])
    solution = CoxSolution(values, found.covariance, start, reached, score, found.steps + 1)
    return solution, found.runaway, found.converged
