"""How far a table of counts is from independence."""

import numpy as np

from formula_repl.numerics.arrays import Floats


def independence_residuals(counts: Floats) -> Floats:
    """Pearson's, of a table whose dimensions are all taken to be independent of each other."""
    expected, axes = np.full(counts.shape, counts.sum()), set(range(counts.ndim))
    for axis in axes:
        expected *= counts.sum(axis=tuple(axes - {axis}), keepdims=True) / counts.sum()
    return np.asarray((counts - expected) / np.sqrt(np.where(expected > 0, expected, 1)))
