"""Choose the smoothing parameters, by Newton's method on their logarithms.

The criteria are those of Wood (2011), Fast stable restricted maximum likelihood and marginal
likelihood estimation of semiparametric generalized linear models. Gradients are exact. Second
derivatives hold the weights fixed, which is exact for a linear problem and close for the others.
Each criterion is on the scale of minus a log-likelihood, so one tolerance serves.
"""

import math
from typing import Literal, NamedTuple

import numpy as np

from formula_repl.numerics import special
from formula_repl.numerics.additive.penalised import (
    Curvature,
    PenalisedFit,
    PenalisedProblem,
    inverse_and_log_volume,
    row_forms,
)
from formula_repl.numerics.arrays import Floats, Mask
from formula_repl.numerics.optimisation.brent import find_minimum
from formula_repl.numerics.solver.families import Gamma, InverseGaussian, NegativeBinomial

Method = Literal["GCV", "UBRE", "REML", "ML"]

_FLAT = 1e-6
_LONGEST_STEP = 5
# The furthest that a log smoothing parameter goes from its start.
_REACH = 35
_LOG_THETAS = -7, 12
_MOST_STEPS, _MOST_HALVINGS = 100, 20
# The share of its degrees of freedom that each smooth starts with. A criterion can have several
# minima, and from here the one reached is nearly always mgcv's.
_FIRST_SHARE = 0.65


class Criterion(NamedTuple):
    method: Method
    # None if it is to be estimated.
    scale: float | None
    # Each degree of freedom counts this many times.
    gamma: float


class Score(NamedTuple):
    """`shown` is the criterion as it is usually stated. `drift` is d coefficients / d log sp."""

    value: float
    shown: float
    gradient: Floats
    hessian: Floats
    fit: PenalisedFit
    drift: Floats
    scale: float | None = None


class Smoothness(NamedTuple):
    parameters: Floats
    score: Score
    steps: int
    converged: bool


def choose_smoothness(
    problem: PenalisedProblem,
    penalties: Floats,
    given: Floats,
    criterion: Criterion,
    near: Smoothness | None = None,
) -> Smoothness:
    """Each row of `penalties` is one diagonal. `given` is NaN for each that is to be chosen."""
    free = np.isnan(given)
    first = np.where(free, _first_guess(problem, penalties), np.log(given))
    # A search that starts where the criterion has levelled off could not come back.
    at = first if near is None else np.minimum(np.log(near.parameters), first + 2 * _LONGEST_STEP)
    score = _score(problem, penalties, at, criterion, near and near.score.fit.coefficients)
    for steps in range(_MOST_STEPS):
        is_cornered = (np.abs(at - first) >= _REACH) & (score.gradient * (at - first) < 0)
        moving = free & ~is_cornered & (np.abs(score.gradient) > _FLAT)
        if not moving.any():
            return Smoothness(np.exp(at), score, steps, True)
        step = _newton_step(score, moving)
        for _ in range(_MOST_HALVINGS):
            # Coefficients settle as a smoothing parameter runs off, so a long step counts as 1.
            start = score.fit.coefficients - score.drift @ (np.sign(step) * np.expm1(-np.abs(step)))
            trial = _score(problem, penalties, at + step, criterion, start)
            if trial.value < score.value:
                break
            step = step / 2
            if -score.gradient @ step < 1e-13 * (abs(score.value) + problem.count):
                return Smoothness(np.exp(at), score, steps, True)
        else:
            break
        at, score = at + step, trial
    return Smoothness(np.exp(at), score, steps, False)


def choose_with_theta(
    problem: PenalisedProblem, penalties: Floats, given: Floats, criterion: Criterion
) -> tuple[PenalisedProblem, Smoothness]:
    """For a negative binomial family whose theta is chosen by the same criterion."""
    near: Smoothness | None = None

    def fitted(theta: float) -> tuple[PenalisedProblem, Smoothness]:
        nonlocal near
        family = NegativeBinomial(problem.family.link, theta, is_dispersion_one=True)
        own = PenalisedProblem(problem.x, family, problem.observed, problem.offset)
        near = choose_smoothness(own, penalties, given, criterion, near)
        return own, near

    best = find_minimum(lambda log: fitted(math.exp(log))[1].score.value, *_LOG_THETAS, 1e-5)
    return min(fitted(math.exp(best)), fitted(math.inf), key=lambda pair: pair[1].score.value)


def _first_guess(problem: PenalisedProblem, penalties: Floats) -> Floats:
    information, guesses = problem.first.expected.gram.diagonal(), []
    for penalty in penalties:
        ratios = information[penalty > 0] / penalty[penalty > 0]
        ratios = ratios[ratios > 0]
        guesses.append(np.quantile(np.log(ratios), 1 - _FIRST_SHARE) if len(ratios) else 0)
    return np.array(guesses, float)


def _newton_step(score: Score, moving: Mask) -> Floats:
    bends, directions = np.linalg.eigh(score.hessian[np.ix_(moving, moving)])
    bends = np.maximum(np.abs(bends), 1e-12 * np.abs(bends).max() + _FLAT**2)
    step = np.zeros(len(moving))
    step[moving] = -directions @ (score.gradient[moving] @ directions / bends)
    # On the way to a straight line the criterion levels off, and Newton's steps are all of size 1.
    is_levelling = (np.abs(step - 1) < 0.02) & (np.abs(score.gradient) < 0.01)
    step = np.where(is_levelling, _LONGEST_STEP, step)
    return np.asarray(step * min(1, _LONGEST_STEP / np.abs(step).max()))


def _score(
    problem: PenalisedProblem,
    penalties: Floats,
    logs: Floats,
    criterion: Criterion,
    start: Floats | None,
) -> Score:
    scaled = penalties * np.exp(logs)[:, None]
    fit = problem.fit(scaled.sum(axis=0), start)
    curvature, ridge = fit.rows.observed, np.diag(scaled.sum(axis=0))
    try:
        inverse, volume = inverse_and_log_volume(curvature.gram + ridge)
    except np.linalg.LinAlgError:
        curvature = fit.rows.expected
        inverse, volume = inverse_and_log_volume(curvature.gram + ridge)
    at = _Point(problem, scaled, fit, curvature, inverse, -inverse @ (scaled * fit.coefficients).T)
    if criterion.method in ("REML", "ML"):
        return _marginal_likelihood(at, volume, criterion)
    return _prediction_error(at, criterion)


class _Point(NamedTuple):
    problem: PenalisedProblem
    penalties: Floats
    fit: PenalisedFit
    curvature: Curvature
    inverse: Floats
    drift: Floats

    def through_weights(self, curvature: Curvature, matrix: Floats) -> Floats | float:
        """The derivatives of trace(matrix X'WX) that come from the weights' moving."""
        if curvature.slopes is None or not len(self.penalties):
            return 0.0
        x = self.problem.x
        return np.asarray(row_forms(x, matrix) * curvature.slopes() @ x @ self.drift)


def _marginal_likelihood(at: _Point, volume: float, criterion: Criterion) -> Score:
    penalties, inverse, gamma = at.penalties, at.inverse, criterion.gamma
    ridge, coefficients = penalties.sum(axis=0), at.fit.coefficients
    integrated = int((ridge == 0).sum())
    if criterion.method == "ML":
        block, integrated, inverse = np.ix_(ridge > 0, ridge > 0), 0, np.zeros_like(inverse)
        inverse[block], volume = inverse_and_log_volume((at.curvature.gram + np.diag(ridge))[block])
    sizes = penalties @ coefficients**2
    misfit = max(at.fit.deviance + float(sizes.sum()), np.finfo(float).tiny ** 0.5)

    def at_scale(log_scale: float) -> float:
        own = misfit / math.exp(log_scale) / 2 - _saturated(at.problem, at.fit, math.exp(log_scale))
        return own / gamma - integrated * (log_scale + math.log(math.tau / gamma)) / 2

    scale = criterion.scale or misfit / max(at.problem.count - gamma * integrated, 1)
    if criterion.scale is None and isinstance(at.problem.family, Gamma):
        scale = math.exp(find_minimum(at_scale, math.log(scale) - 1, math.log(scale) + 1, 1e-9))
    value = at_scale(math.log(scale)) + (volume - float(np.log(ridge[ridge > 0]).sum())) / 2
    fitting = sizes / (2 * scale * gamma)
    shares = penalties / np.where(ridge > 0, ridge, 1)
    own = fitting + (penalties @ inverse.diagonal() - shares.sum(axis=1)) / 2
    gradient = own + at.through_weights(at.curvature, inverse) / 2
    hessian = np.diag(own) + (penalties * coefficients) @ at.drift / (scale * gamma)
    hessian += (shares @ shares.T - penalties @ inverse**2 @ penalties.T) / 2
    if criterion.scale is None:
        hessian -= np.outer(fitting, sizes) / misfit
    return Score(value, value, gradient, hessian, at.fit, at.drift, scale)


def _saturated(problem: PenalisedProblem, fit: PenalisedFit, scale: float) -> float:
    """The log-likelihood of a fit that passes through every row."""
    family, observed = problem.family, problem.observed
    if family.dispersion is not None:
        value = family.log_likelihood(observed, fit.rows.means, fit.deviance) + fit.deviance / 2
        return value / scale if math.isfinite(value) else 0
    y, weights = (own[observed.weights > 0] for own in (observed.y, observed.weights))
    if isinstance(family, Gamma):
        shapes, counts = np.unique(weights / scale, return_counts=True)
        return float(
            counts @ (shapes * np.log(shapes) - shapes - special.gammaln(shapes)) - np.log(y).sum()
        )
    constant = math.tau if family.is_continuous else 1
    value = float(np.log(weights).sum()) - len(y) * math.log(constant * scale)
    return (value - (3 * float(np.log(y).sum()) if isinstance(family, InverseGaussian) else 0)) / 2


def _prediction_error(at: _Point, criterion: Criterion) -> Score:
    penalties, drift, count = at.penalties, at.drift, at.problem.count
    ridge, curvature, inverse = penalties.sum(axis=0), at.fit.rows.expected, at.inverse
    if curvature is not at.curvature:
        inverse = inverse_and_log_volume(curvature.gram + np.diag(ridge))[0]
    # The degrees of freedom, with their first and second derivatives.
    shrunk = inverse * ridge @ inverse
    spread = inverse - shrunk
    df, fixed_slopes = (
        len(ridge) - float(ridge @ inverse.diagonal()),
        -penalties @ spread.diagonal(),
    )
    df_slopes = fixed_slopes + at.through_weights(curvature, shrunk)
    df_bends = np.diag(fixed_slopes) + 2 * penalties @ (inverse * spread) @ penalties.T
    # The same for the deviance.
    pull = ridge * at.fit.coefficients
    deviance, slopes = max(at.fit.deviance, np.finfo(float).tiny ** 0.5), -2 * pull @ drift
    crossed = (penalties * (at.inverse @ pull)) @ drift
    bends = np.diag(slopes) + 2 * (drift.T @ at.curvature.gram @ drift + crossed + crossed.T)
    gamma, scale = criterion.gamma, criterion.scale
    if scale is not None:
        value, shown = (
            deviance / scale / 2 + gamma * df,
            (deviance + 2 * gamma * df * scale) / count,
        )
        gradient, hessian = (
            slopes / scale / 2 + gamma * df_slopes,
            bends / scale / 2 + gamma * df_bends,
        )
        return Score(value, shown - scale, gradient, hessian, at.fit, drift)
    left = max(count - gamma * df, 1e-8)
    shown, of_fit, of_df = count * deviance / left**2, slopes / deviance, gamma * df_slopes / left
    hessian = (bends / deviance - np.outer(of_fit, of_fit)) / 2
    hessian += gamma * df_bends / left + np.outer(of_df, of_df)
    gradient = count * (of_fit / 2 + of_df)
    return Score(count * math.log(shown) / 2, shown, gradient, count * hessian, at.fit, drift)
