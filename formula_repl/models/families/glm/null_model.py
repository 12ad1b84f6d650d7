"""The model with no predictors, against which a fit's deviance is measured."""

import numpy as np

from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.recipe import Recipe
from formula_repl.formula.submodels import design_of_terms
from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.solver.irls import Problem, irls


def null_deviance(frame: ModelFrame, recipe: Recipe, problem: Problem, start: Floats) -> float:
    """Of the intercept and the offset alone. `start` is a linear predictor to iterate from."""
    family, observed, offset, _ = problem
    if not recipe.terms.has_intercept:
        eta = np.zeros(frame.nrow) if offset is None else offset
        return family.deviance(observed, family.link.inverse(eta))
    if offset is not None:
        return irls(design_of_terms(frame, recipe, ()), problem, start).point.deviance
    mean = np.average(observed.y, weights=observed.weights)
    if not family.mean_range[0] < mean < family.mean_range[1]:
        return 0.0
    return family.deviance(observed, np.full(frame.nrow, mean))
