"""Where a fitted line reaches a height, with a standard error by the delta method."""

import numpy as np

from formula_repl.models.inference.wald import Estimates
from formula_repl.values.core import Floats, Ints


def inverse_prediction(estimates: Estimates, line: Ints, heights: Floats) -> tuple[Floats, Floats]:
    """`line` has the places of the intercept and the slope."""
    intercept, slope = estimates.values[line]
    x = (heights - intercept) / slope
    gradients = np.column_stack([np.ones(len(x)), x]) / -slope
    covariance = estimates.covariance[np.ix_(line, line)]
    return x, np.sqrt(((gradients @ covariance) * gradients).sum(axis=1))
