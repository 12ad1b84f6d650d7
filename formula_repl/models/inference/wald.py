"""Wald tests, which need only the estimates and their covariances."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.models.families.glm.fit import Regression
from formula_repl.values.core import Floats, Ints

# An estimate that keeps less than this share of its variance, given the others, repeats them.
_LEAST_OWN_VARIANCE = 1e-14


class Estimates(NamedTuple):
    """An aliased coefficient, if it is listed, is NaN."""

    names: list[str]
    values: Floats
    covariance: Floats

    @classmethod
    def of(cls, fit: Regression) -> "Estimates":
        return cls(fit.names, fit.solution.coefficients, fit.with_aliased(fit.covariance))

    @property
    def standard_errors(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))

    def at(self, places: Ints | Sequence[int]) -> "Estimates":
        places = np.asarray(places, dtype=np.int64)
        names = [self.names[place] for place in places]
        return Estimates(names, self.values[places], self.covariance[np.ix_(places, places)])

    def without_aliased(self) -> "Estimates":
        return self.at(np.flatnonzero(~np.isnan(self.values)))

    def sequential_chi_squares(self) -> Floats:
        """What each estimate adds to the statistic for the hypothesis that all are zero."""
        if not np.isfinite(self.covariance).all():
            raise RxError("the covariances of the coefficients are not all finite numbers")
        errors = self.standard_errors
        try:
            root = np.linalg.cholesky(self.covariance / np.outer(errors, errors))
        except np.linalg.LinAlgError:
            root = np.zeros_like(self.covariance)
        if not (np.diag(root) ** 2 > _LEAST_OWN_VARIANCE).all():
            raise RxError(
                "the covariance matrix of what is tested is singular",
                hint="One restriction may follow from the others, or clusters may be too few.",
            )
        return np.asarray(np.linalg.solve(root, self.values / errors) ** 2)

    @property
    def chi_square(self) -> float:
        return float(self.sequential_chi_squares().sum())


def require_full_rank(fit: Regression, singular_ok: bool = False) -> None:
    if not singular_ok and (lost := [fit.names[place] for place in np.flatnonzero(fit.aliased)]):
        hint = f"The other columns determine {listing(lost)}: see alias()."
        raise RxError("there are aliased coefficients in the model", hint=hint)
