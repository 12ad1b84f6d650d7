"""The likelihood of unordered categories, by their log-odds against the first.

The parameters are the coefficients of the second category, then those of the third, and so on.
"""

from dataclasses import dataclass

import numpy as np

from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.optimisation.newton import Surface

_BLOCK_CELLS = 2**17


def log_probabilities(log_odds: Floats) -> Floats:
    """A row for each category, from one for each but the first."""
    logs = np.vstack([np.zeros(log_odds.shape[1]), log_odds])
    logs -= logs.max(axis=0)
    logs -= np.log(np.exp(logs).sum(axis=0))
    return logs


@dataclass(frozen=True)
class MultinomialLikelihood:
    """`columns` is the design's transpose, and `counts` has a row for each category."""

    columns: Floats
    counts: Floats
    offset: Floats | None
    # With b for the parameters, b' penalty b is taken off.
    penalty: Floats

    def __call__(self, at: Floats) -> Surface:
        width, others = len(self.columns), len(self.counts) - 1
        coefficients, pull = at.reshape(others, width), self.penalty @ at
        value, gradient, information = -float(at @ pull), -2 * pull, 2 * self.penalty
        step = max(_BLOCK_CELLS // max(len(at), 1), 256)
        for start in range(0, self.counts.shape[1], step):
            rows = slice(start, start + step)
            columns, counts = self.columns[:, rows], self.counts[:, rows]
            eta = coefficients @ columns
            logs = log_probabilities(eta if self.offset is None else eta + self.offset[rows])
            shares, totals = np.exp(logs[1:]), counts.sum(axis=0)
            value += float(np.einsum("ij,ij->", counts, logs))
            gradient += ((counts[1:] - shares * totals) @ columns.T).ravel()
            # The information is diag(p) - p p' for each row, crossed with x x'.
            rooted = columns * np.sqrt(totals)
            spread = (shares[:, None] * rooted).reshape(len(at), len(totals))
            information -= spread @ spread.T
            own = spread @ rooted.T
            for category in range(others):
                places = slice(category * width, (category + 1) * width)
                information[places, places] += own[places]
        return Surface(value, gradient, information)
