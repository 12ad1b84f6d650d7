"""The log-likelihood of a fit, and the criteria that penalise it."""

import math
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.values.core import Floats, Value, Vector, doubles_or_na, scalar


class LogLikelihood(NamedTuple):
    """`value` is NaN for a quasi-likelihood, and `df` counts the parameters."""

    value: float
    df: float
    nobs: float

    @classmethod
    def normal(cls, residual_ss: float, n: int, weights: Floats | None, df: int) -> "LogLikelihood":
        """With the variance at its estimate."""
        value = -n * (np.log(math.tau * residual_ss / np.float64(n)) + 1) / 2
        if weights is not None:
            value += np.log(weights[weights > 0]).sum() / 2
        return cls(float(value), df, n)

    def penalised(self, k: float) -> float:
        return k * self.df - 2 * self.value

    @property
    def aic(self) -> float:
        return self.penalised(2)

    @property
    def aicc(self) -> float:
        """Hurvich and Tsai's correction for small samples. NaN if the rows are too few."""
        room = self.nobs - self.df - 1
        return self.aic + 2 * self.df * (self.df + 1) / room if room > 0 else math.nan

    @property
    def bic(self) -> float:
        return self.penalised(math.log(self.nobs))

    def measures(self) -> dict[str, float]:
        return {"logLik": self.value, "AIC": self.aic, "BIC": self.bic}

    def to_value(self) -> Vector:
        attrs: dict[str, Value] = {"nobs": scalar(self.nobs), "df": scalar(float(self.df))}
        return doubles_or_na(np.array([self.value])).with_attrs(attrs).with_class("logLik")


class Criterion(NamedTuple):
    """What selection minimises: `k` for each parameter. With a known `scale`, Mallows' Cp."""

    k: float = 2
    scale: float = 0

    def misfit(self, residual_ss: Floats, rows: int) -> Floats:
        """Minus twice the normal log-likelihood, but for a constant."""
        return residual_ss / self.scale - rows if self.scale else rows * np.log(residual_ss / rows)

    def require_no_scale(self) -> None:
        if self.scale:
            raise RxError("'scale' applies only to fits from lm() and glm()")
