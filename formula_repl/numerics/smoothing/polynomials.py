"""Orthogonal polynomials on given points, by the three-term recurrence."""

from typing import NamedTuple

import numpy as np

from formula_repl.numerics.arrays import Floats


class OrthogonalPolynomials(NamedTuple):
    """p[k+1] = (x - alpha[k]) p[k] - norm2[k+1] / norm2[k] p[k-1], with norm2 led by a 1."""

    alpha: Floats
    norm2: Floats

    @classmethod
    def on(cls, x: Floats, degree: int) -> "OrthogonalPolynomials":
        centre = x.mean()
        x = x - centre
        alpha, norm2 = [], [1.0, float(len(x))]
        previous, current = np.zeros_like(x), np.ones_like(x)
        for _ in range(degree):
            alpha.append(x @ current**2 / norm2[-1])
            following = (x - alpha[-1]) * current - norm2[-1] / norm2[-2] * previous
            previous, current = current, following
            norm2.append(float(current @ current))
        return cls(np.array(alpha) + centre, np.array(norm2))

    def at(self, x: Floats) -> Floats:
        """One column for each degree from 1, of length 1 on the points that defined them."""
        columns = np.empty((len(self.alpha), len(x)))
        previous: Floats | float = 0.0
        current: Floats | float = 1.0
        ratios = (self.norm2[1:] / self.norm2[:-1]).tolist()
        for alpha, ratio, column in zip(self.alpha.tolist(), ratios, columns, strict=False):
            np.subtract((x - alpha) * current, ratio * previous, out=column)
            previous, current = current, column
        return np.asarray(columns.T / np.sqrt(self.norm2[2:]))
