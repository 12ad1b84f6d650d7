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
        centre = np.add.reduce(x) / len(x)
        x = x - centre
        alpha, norm2 = [np.add.reduce(x) / len(x)], [1.0, float(len(x))]
        previous: Floats | float = 1.0
        current = x - alpha[0]
        for _ in range(degree - 1):
            norm2.append(current.dot(current))
            alpha.append(x.dot(current * current) / norm2[-1])
            following = (x - alpha[-1]) * current - norm2[-1] / norm2[-2] * previous
            previous, current = current, following
        return cls(np.array(alpha) + centre, np.array([*norm2, current.dot(current)]))

    def at(self, x: Floats) -> Floats:
        """One column for each degree from 1, of length 1 on the points that defined them."""
        columns = x - self.alpha[:, None]
        previous: Floats | float = 1.0
        current = columns[0]
        for k in range(1, len(columns)):
            following = columns[k]
            following *= current
            following -= self.norm2[k + 1] / self.norm2[k] * previous
            previous, current = current, following
        return np.asarray(columns.T / np.sqrt(self.norm2[2:]))
