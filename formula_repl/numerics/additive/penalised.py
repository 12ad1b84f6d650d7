"""A generalized linear fit with a ridge penalty on each coefficient.

Every penalty of an additive model is diagonal in the right coordinates, so this one fit serves.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.solver.families import GAUSSIAN, Family, Gaussian, Observed

_BLOCK_CELLS = 2**16
# As shares of the misfit: the gain that is not worth a step, and the loss that is only rounding.
_LEAST_GAIN, _ROUNDING = 1e-16, 1e-12
_MOST_STEPS, _MOST_HALVINGS = 200, 30
# For derivatives along the linear predictor: about the fourth root of the rounding error.
_NUDGE = 1e-4
_UNITLESS_LINKS = "log", "logit", "probit", "cloglog", "cauchit"


def weighted_gram(x: Floats, weights: Floats) -> Floats:
    total, step = np.zeros((x.shape[1],) * 2), _BLOCK_CELLS // max(x.shape[1], 1) + 256
    for start in range(0, len(x), step):
        block, own = x[start : start + step], weights[start : start + step, None]
        if own.min() < 0:
            total += block.T @ (block * own)
        else:
            block = block * np.sqrt(own)
            total += block.T @ block
    return total


def row_forms(x: Floats, matrix: Floats) -> Floats:
    """x' matrix x, for each row x."""
    step = _BLOCK_CELLS // max(x.shape[1], 1) + 256
    blocks = (x[start : start + step] for start in range(0, max(len(x), 1), step))
    return np.concatenate([np.einsum("ij,ij->i", block @ matrix, block) for block in blocks])


def inverse_and_log_volume(positive: Floats) -> tuple[Floats, float]:
    """Scaled first, since penalties can differ by many powers of ten."""
    sizes = np.sqrt(positive.diagonal())
    root = np.linalg.cholesky(positive / sizes / sizes[:, None])
    undone = np.linalg.inv(root) / sizes
    return undone.T @ undone, 2 * float(np.log(root.diagonal() * sizes).sum())


class Curvature(NamedTuple):
    """X'WX, and each weight's derivative by its linear predictor, or None if they are fixed."""

    gram: Floats
    slopes: Callable[[], Floats] | None


class PenalisedProblem:
    def __init__(
        self, x: Floats, family: Family, observed: Observed, offset: Floats | None
    ) -> None:
        self.x, self.family, self.observed = x, family, observed
        self.offset = np.zeros(len(x)) if offset is None else offset
        self.count = int(np.count_nonzero(observed.weights))
        self.is_linear = family == GAUSSIAN
        self.is_canonical = family.has_canonical_link

    @cached_property
    def first(self) -> "Rows":
        """The rows at the means that the data suggest."""
        means = self.family.first_means(self.observed)
        rows = Rows(self, self.family.link.apply(means))
        if not rows.is_possible and isinstance(self.family, Gaussian):
            rows = Rows(self, self.family.link.apply(np.maximum(means, np.abs(means).mean() / 10)))
        if not rows.is_possible:
            raise RxError("cannot find valid starting values", hint="Try another link.")
        return rows

    @cached_property
    def _anchor(self) -> tuple[Floats, Floats, float]:
        """Nearly the least squares coefficients, with their score and deviance.

        Deviances are measured from here, where little is left to cancel.
        """
        gram = self.first.expected.gram
        near = self._first_step(gram.diagonal() * 1e-9 + np.finfo(float).tiny ** 0.25)
        rows = self.rows_at(near)
        return near, rows.score, rows.deviance

    def rows_at(self, coefficients: Floats) -> "Rows":
        return Rows(self, self.x @ coefficients + self.offset)

    def _first_step(self, penalty: Floats) -> Floats:
        rows = self.first
        moments = rows.score + (rows.weights * (rows.eta - self.offset)) @ self.x
        return inverse_and_log_volume(rows.expected.gram + np.diag(penalty))[0] @ moments

    def fit(self, penalty: Floats, start: Floats | None = None) -> "PenalisedFit":
        if self.is_linear:
            (near, score, deviance), gram = self._anchor, self.first.expected.gram
            move = inverse_and_log_volume(gram + np.diag(penalty))[0] @ (score - penalty * near)
            deviance += float(move @ (gram @ move - 2 * score))
            return PenalisedFit(near + move, max(deviance, 0), self.first, True)
        at, rows = self._possible_start(penalty, start)
        misfit = rows.deviance + float(penalty @ at**2)
        for _ in range(_MOST_STEPS):
            gradient = rows.score - penalty * at
            try:
                inverse = inverse_and_log_volume(rows.observed.gram + np.diag(penalty))[0]
            except np.linalg.LinAlgError:
                inverse = inverse_and_log_volume(rows.expected.gram + np.diag(penalty))[0]
            step = inverse @ gradient
            if gradient @ step <= _LEAST_GAIN * (misfit + 1e-6 * self.first.weights.sum()):
                return PenalisedFit(at, rows.deviance, rows, True)
            for _ in range(_MOST_HALVINGS):
                trial = self.rows_at(at + step)
                reached = trial.deviance + float(penalty @ (at + step) ** 2)
                if trial.is_possible and reached <= misfit * (1 + _ROUNDING):
                    break
                step = step / 2
            else:
                break
            at, rows, misfit = at + step, trial, reached
        return PenalisedFit(at, rows.deviance, rows, False)

    def _possible_start(self, penalty: Floats, start: Floats | None) -> tuple[Floats, "Rows"]:
        if start is not None and (rows := self.rows_at(start)).is_possible:
            return start, rows
        start = self._first_step(penalty)
        if not (rows := self.rows_at(start)).is_possible:
            mean = np.average(self.first.means, weights=self.observed.weights)
            level = self.family.link.apply(np.full(len(self.x), mean))
            start = np.asarray(np.linalg.lstsq(self.x, level - self.offset)[0], float)
        if not (rows := self.rows_at(start)).is_possible:
            raise RxError("no valid set of coefficients has been found", hint="Try another link.")
        return start, rows


class Rows:
    """The rows at one linear predictor."""

    def __init__(self, problem: PenalisedProblem, eta: Floats) -> None:
        self._problem, self.eta = problem, eta
        self.means = problem.family.link.inverse(eta)
        self.deviance = problem.family.deviance(problem.observed, self.means)
        self.is_possible = math.isfinite(self.deviance) and problem.family.allows(eta, self.means)

    def _slope_and_ratio(self, eta: Floats) -> tuple[Floats, Floats]:
        family = self._problem.family
        slope = family.link.slope(eta)
        means = self.means if eta is self.eta else family.link.inverse(eta)
        return slope, self._problem.observed.weights * slope / family.variance(means)

    @cached_property
    def _here(self) -> tuple[Floats, Floats]:
        return self._slope_and_ratio(self.eta)

    @cached_property
    def weights(self) -> Floats:
        return self._here[0] * self._here[1]

    @cached_property
    def score(self) -> Floats:
        """Minus half the gradient of the deviance."""
        return (self._here[1] * (self._problem.observed.y - self.means)) @ self._problem.x

    @cached_property
    def _derivatives(self) -> tuple[Floats, Floats, Floats]:
        """The weight's first, and the first and second of the score's multiplier."""
        is_unitless = self._problem.family.link.name in _UNITLESS_LINKS
        nudge = _NUDGE * (1 if is_unitless else np.abs(self.eta) + 1e-8 * np.abs(self.eta).mean())
        (slope_up, up), (slope_down, down) = (
            self._slope_and_ratio(self.eta + n) for n in (nudge, -nudge)
        )
        of_weights = (slope_up * up - slope_down * down) / (2 * nudge)
        return of_weights, (up - down) / (2 * nudge), (up + down - 2 * self._here[1]) / nudge**2

    @cached_property
    def expected(self) -> Curvature:
        """With Fisher's weights."""
        gram = weighted_gram(self._problem.x, self.weights)
        return Curvature(gram, None if self._problem.is_linear else lambda: self._derivatives[0])

    @cached_property
    def observed(self) -> Curvature:
        """With Newton's weights: half the second derivative of the deviance."""
        if self._problem.is_canonical:
            return self.expected
        of_weights, first, second = self._derivatives
        residuals = self._problem.observed.y - self.means
        gram = weighted_gram(self._problem.x, self.weights - residuals * first)
        return Curvature(gram, lambda: of_weights + self._here[0] * first - residuals * second)


class PenalisedFit(NamedTuple):
    """In a linear problem `rows` are those of the start, whose weights are the same."""

    coefficients: Floats
    deviance: float
    rows: Rows
    converged: bool
