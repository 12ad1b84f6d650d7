"""Residual variances that differ among rows (Pinheiro and Bates, 2000, section 5.2).

A function has the same parameters for each stratum. It gives the log of each row's standard
deviation, relative to sigma.
"""

from abc import ABC, abstractmethod

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints, Mask


class VarianceFunction(ABC):
    """`values` has each stratum's natural parameters, as (parameters, strata): where they start,
    or stay unless `is_free`."""

    def __init__(self, covariate: Floats, strata: Ints, values: Floats, is_free: Mask) -> None:
        self.covariate, self.strata, self.values, self.is_free = covariate, strata, values, is_free

    @property
    def start(self) -> Floats:
        return np.asarray(self._working(self.values)[self.is_free])

    def table(self, working: Floats) -> Floats:
        """All the natural parameters, given the free working ones."""
        table = self._working(self.values).copy()
        table[self.is_free] = working
        return self._natural(table)

    def natural(self, working: Floats) -> Floats:
        return np.asarray(self.table(working)[self.is_free])

    def log_deviations(self, working: Floats) -> Floats:
        return self._of_rows(self.table(working)[:, self.strata])

    def _working(self, table: Floats) -> Floats:
        return table

    def _natural(self, table: Floats) -> Floats:
        return table

    @abstractmethod
    def _of_rows(self, parameters: Floats) -> Floats: ...


class Proportional(VarianceFunction):
    """The variance is the covariate."""

    def _of_rows(self, parameters: Floats) -> Floats:
        return np.log(np.abs(self.covariate)) / 2


class ByStratum(VarianceFunction):
    def _working(self, table: Floats) -> Floats:
        return np.log(table)

    def _natural(self, table: Floats) -> Floats:
        return np.exp(table)

    def _of_rows(self, parameters: Floats) -> Floats:
        return np.asarray(np.log(parameters[0]))


class Power(VarianceFunction):
    def _of_rows(self, parameters: Floats) -> Floats:
        return np.asarray(parameters[0] * np.log(np.abs(self.covariate)))


class Exponential(VarianceFunction):
    def __init__(self, covariate: Floats, strata: Ints, values: Floats, is_free: Mask) -> None:
        super().__init__(covariate, strata, values, is_free)
        self._unit = float(covariate.std()) or 1.0

    def _working(self, table: Floats) -> Floats:
        return table * self._unit

    def _natural(self, table: Floats) -> Floats:
        return table / self._unit

    def _of_rows(self, parameters: Floats) -> Floats:
        return np.asarray(parameters[0] * self.covariate)


class ConstantPlusPower(VarianceFunction):
    def _working(self, table: Floats) -> Floats:
        return np.array([np.log(table[0]), table[1]])

    def _natural(self, table: Floats) -> Floats:
        return np.array([np.exp(table[0]), table[1]])

    def _of_rows(self, parameters: Floats) -> Floats:
        return np.asarray(np.log(parameters[0] + np.abs(self.covariate) ** parameters[1]))
