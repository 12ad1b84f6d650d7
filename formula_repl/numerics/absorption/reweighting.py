"""Generalized linear models with absorbed effects, by R's iteration for `glm`.

Each step is weighted least squares with the effects taken out. Under separation the steps do
not shrink: they settle on a direction that lowers the means of some zeros (or raises those of
some ones) and moves no other row. That direction is what defines separation (Albert and
Anderson, 1984; Correia, Guimarães and Zylkin, 2019), so finding it needs no other search.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.absorption.absorber import Absorber
from formula_repl.numerics.absorption.effects import Effect
from formula_repl.numerics.absorption.regression import Reduced, Regression
from formula_repl.numerics.arrays import Floats, Mask
from formula_repl.numerics.solver.irls import Point, Problem, working_problem

_MOST_HALVINGS = 30
# A last step that moves a linear predictor further than this has not settled.
_LONG_STEP = 0.02
# A movement below this share of the largest is no movement.
_NEGLIGIBLE = 1e-4


class Reweighted(NamedTuple):
    """The least-squares problem is that of the last step."""

    point: Point
    reduced: Reduced
    regression: Regression
    columns: Floats
    weights: Floats
    steps: int
    separated: Mask | None


def reweighted(
    effects: Sequence[Effect], columns: Sequence[Floats], problem: Problem, tol: float
) -> Reweighted:
    family, control, count = problem.family, problem.control, len(columns)
    point = _point_at(problem, family.link.apply(family.first_means(problem.observed)))
    if point is None:
        raise RxError(f"the {family.link.name} link cannot start from this response")
    kept: Sequence[int] = range(count)
    for steps in range(1, control.maxit + 1):
        before = point
        target, weights = working_problem(problem, before)
        within = Absorber(effects, weights).within([*columns, target])
        # Collinearity is judged once: later weights may be tiny wherever a column varies.
        reduced = Reduced.of(within.columns, weights, within.norms, tol if steps == 1 else 0)
        regression = reduced.regress(count, kept)
        kept = regression.kept
        target -= regression.misfit_weights(count + 1, count) @ within.columns
        goal = target if problem.offset is None else target + problem.offset
        point, is_whole = _step(problem, before, goal, may_rise=steps == 1)
        change = abs(point.deviance - before.deviance) / (abs(point.deviance) + 0.1)
        if steps == 1 or not is_whole or (change >= control.epsilon and steps < control.maxit):
            continue
        step = point.eta - before.eta
        is_settled = max(step.max(), -step.min()) < _LONG_STEP * max(point.eta.std(), 1)
        separated = None if is_settled else _separated(problem, point, step)
        if separated is not None or (is_settled and change < control.epsilon):
            return Reweighted(point, reduced, regression, within.columns, weights, steps, separated)
    raise RxError(
        f"the fit did not converge in {control.maxit} steps",
        hint="Raise glm.iter, or look for terms that predict some rows perfectly.",
    )


def _point_at(problem: Problem, eta: Floats) -> Point | None:
    """None if the family cannot have such means."""
    means = problem.family.link.inverse(eta)
    if not problem.family.allows(eta, means):
        return None
    deviance = problem.family.deviance(problem.observed, means)
    return Point(None, eta, means, deviance) if math.isfinite(deviance) else None


def _step(problem: Problem, before: Point, goal: Floats, may_rise: bool) -> tuple[Point, bool]:
    """Halve the step until the fit is no worse. Also says whether it was taken whole."""
    worst = before.deviance + problem.control.epsilon * (abs(before.deviance) + 0.1)
    for halvings in range(_MOST_HALVINGS):
        point = _point_at(problem, goal)
        if point is not None and (may_rise or point.deviance <= worst):
            return point, halvings == 0
        goal = (goal + before.eta) / 2
    raise RxError("the fit diverged: no step improves it", hint="Try another link.")


def _separated(problem: Problem, point: Point, step: Floats) -> Mask | None:
    """The rows that a step pushes towards their limit, if it moves no row any other way."""
    (low, high), y = problem.family.mean_range, problem.observed.y
    pull = (y == high).astype(float) - (y == low)
    gain = step * pull * np.sign(problem.family.link.slope(point.eta))
    is_moving: Mask = np.abs(step) > _NEGLIGIBLE * np.abs(step).max()
    return is_moving if (gain[is_moving] > 0).all() else None
