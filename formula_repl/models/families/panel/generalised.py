"""Poisson, logit and the other generalized linear models, with fixed effects."""

from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, advise
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.recipe import ContrastChoice
from formula_repl.models.families.glm.response import observed_response
from formula_repl.models.families.linear.fit import numeric_response
from formula_repl.models.families.panel.absorbed import nominal_count
from formula_repl.models.families.panel.estimation import Problem, Sample, Solved
from formula_repl.models.families.panel.specification import Specification
from formula_repl.models.families.panel.stage import Stage
from formula_repl.numerics.absorption.reweighting import Reweighted, reweighted
from formula_repl.numerics.solver import irls
from formula_repl.numerics.solver.families import Family, Observed, Poisson


class Removal(NamedTuple):
    """Which rows to drop: those alone in a level, and those whose fit has no finite value."""

    singletons: bool = True
    infinite: bool = True


def observed_for(frame: ModelFrame, family: Family) -> Observed:
    if not isinstance(family.plain, Poisson):
        return observed_response(frame, family)
    # Fractions are usual here: Poisson's estimates need only the mean to be right.
    if (y := numeric_response(frame)).min() < 0:
        raise RxError("negative values not allowed for the 'Poisson' family")
    return Observed(y, frame.weights_or_ones)


def generalised_fit(
    specification: Specification,
    sample: Sample,
    choice: ContrastChoice,
    family: Family,
    removal: Removal,
    control: irls.Control,
    tol: float,
) -> tuple[Sample, Solved, Reweighted]:
    """Separated zeros of a count are dropped, which leaves the estimates that exist unchanged."""
    if specification.sides.instruments is not None:
        raise RxError("instruments need a linear model: use feols()")
    while True:
        y = observed_for(sample.frame, family).y
        limits = [y == limit for limit in family.mean_range if np.isfinite(limit)]
        if any(limit.all() for limit in limits):
            raise RxError(f"the response is {y[0]:g} in every row, so nothing can be estimated")
        limits = limits if removal.infinite else []
        sample = sample.without_perfect_fits(singletons=removal.singletons, limits=limits)
        frame, columns = sample.frame, Problem.of(specification, sample.frame, choice)
        problem = irls.Problem(family, observed_for(frame, family), frame.offset, control)
        found = reweighted(sample.effects, columns.given, problem, tol)
        if found.separated is None:
            break
        if not removal.infinite or family.is_for_proportions:
            advise(
                f"separation: {found.separated.sum():,} of the {frame.nrow:,} rows are predicted"
                " perfectly, so some estimates are really infinite, and their standard errors"
                " and p-values mean nothing"
            )
            break
        sample = sample.without(
            found.separated, "for separation: their zeros are predicted perfectly"
        )
    stage = _stage(sample, problem, found)
    return sample, Solved.of(frame, columns, problem.observed.y, stage), found


def _stage(sample: Sample, problem: irls.Problem, found: Reweighted) -> Stage:
    """The weights are those of the last step, as in `glm`, and the scores those of its result."""
    family, (y, prior, _), point = problem.family, problem.observed, found.point
    count, width = nominal_count(sample.effects), len(found.columns) - 1
    slope = family.link.slope(point.eta)
    residuals = (y - point.means) * prior * slope / (family.variance(point.means) * found.weights)
    df = len(y) - count - len(found.regression.kept)
    dispersion = family.dispersion or float(
        found.weights @ ((y - point.means) / slope) ** 2 / np.float64(df)
    )
    rows = found.columns, found.weights, tuple(sample.effects), count, found.reduced
    return Stage(*rows, width, list(range(width)), None, found.regression, residuals, dispersion)
