"""A fit by nonlinear least squares."""

import math
from dataclasses import dataclass

import numpy as np

from formula_repl.numerics.distributions.laws import STUDENT
from formula_repl.numerics.gauss_newton import Solution
from formula_repl.values.core import Floats, Vector
from formula_repl.values.language import Formula
from formula_repl.values.matrix import matrix


@dataclass(frozen=True)
class NonlinearFit:
    description = "a fit made by nls()"

    formula: Formula
    data_name: str
    names: list[str]
    response: Floats
    fitted: Floats
    weights: Floats | None
    solution: Solution
    dropped: int

    @property
    def nobs(self) -> int:
        return len(self.response)

    @property
    def df_residual(self) -> int:
        return self.nobs - len(self.names)

    @property
    def deviance(self) -> float:
        return float(self.solution.residuals @ self.solution.residuals)

    @property
    def sigma(self) -> float:
        return math.sqrt(self.deviance / self.df_residual)

    @property
    def covariance(self) -> Floats:
        return self.sigma**2 * self.solution.unscaled_covariance

    @property
    def log_likelihood(self) -> float:
        from_weights = 0 if self.weights is None else float(np.log(self.weights).sum())
        spread = math.log(2 * math.pi * self.deviance / self.nobs)
        return (from_weights - self.nobs * (spread + 1)) / 2

    @property
    def table(self) -> Vector:
        estimates, errors = self.solution.parameters, np.sqrt(np.diag(self.covariance))
        p_values = [2 * STUDENT.at(-abs(t), self.df_residual) for t in estimates / errors]
        cells = np.column_stack([estimates, errors, estimates / errors, p_values])
        return matrix(cells, self.names, ["Estimate", "Std. Error", "t value", "Pr(>|t|)"])
