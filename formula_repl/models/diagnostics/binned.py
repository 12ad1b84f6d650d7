"""Binned residuals, which show the misfit of a model of yes or no that single residuals hide."""

import math
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.sums import quantiles
from formula_repl.values.core import Floats


class Bins(NamedTuple):
    fitted: Floats
    residuals: Floats
    # Within this of zero lie about 95% of the mean residuals of a true model.
    reach: Floats


def binned_residuals(fitted: Floats, residuals: Floats) -> Bins:
    """About the square root of n bins, of equal counts. Equal fitted values share a bin."""
    edges = quantiles(fitted, np.linspace(0, 1, round(math.sqrt(len(fitted))) + 1)[1:-1])
    _, bins, counts = np.unique(
        np.searchsorted(edges, fitted), return_inverse=True, return_counts=True
    )
    spread = np.sqrt(np.bincount(bins, fitted * (1 - fitted))) / counts
    return Bins(
        np.bincount(bins, fitted) / counts, np.bincount(bins, residuals) / counts, 1.96 * spread
    )
