"""The maximum-likelihood shape of a gamma regression."""

import math

import numpy as np

from formula_repl.numerics import special
from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.optimisation.newton import Surface, maximise
from formula_repl.numerics.solver.families import GAMMA, Observed


def gamma_shape(observed: Observed, means: Floats) -> float:
    """A row's own shape is this times its weight."""
    weights = observed.weights[observed.weights > 0]
    if not (half_deviance := GAMMA.deviance(observed, means) / 2) > 0:
        return math.inf

    def likelihood(at: Floats) -> Surface:
        shapes = at[0] * weights
        value = (
            np.sum(shapes * (np.log(shapes) - 1) - special.gammaln(shapes)) - at[0] * half_deviance
        )
        score = weights @ (np.log(shapes) - special.digamma(shapes)) - half_deviance
        information = weights**2 @ (special.polygamma(1, shapes) - 1 / shapes)
        return Surface(value, np.array([score]), np.array([[information]]))

    return float(maximise(likelihood, np.array([len(weights) / (2 * half_deviance)])).at[0])
