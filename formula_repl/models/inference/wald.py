"""Wald tests, which need only the estimates and their covariances."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.numerics.descriptive.association import as_correlation
from formula_repl.values.core import Floats, Ints, Vector
from formula_repl.values.matrix import matrix

# An estimate that keeps less than this share of its variance, given the others, repeats them.
_LEAST_OWN_VARIANCE = 1e-14


# In `Estimates.terms`, for a coefficient that belongs to no term.
INTERCEPT, NO_TERM = -1, -2


class Estimates(NamedTuple):
    """An aliased coefficient, if it is listed, is NaN."""

    names: list[str]
    values: Floats
    covariance: Floats
    # The place of each one's term among the fit's fixed terms.
    terms: Ints | None = None
    # For a fit with several sets of coefficients, each one's set: a response, or "threshold".
    components: list[str] | None = None

    @property
    def standard_errors(self) -> Floats:
        return np.sqrt(self.covariance.diagonal())

    def at(self, places: Ints | Sequence[int]) -> "Estimates":
        places = np.asarray(places, dtype=np.int64)
        names = [self.names[place] for place in places.tolist()]
        covariance = self.covariance.take(places, 0).take(places, 1)
        terms = None if self.terms is None else self.terms[places]
        components = self.components and [self.components[place] for place in places]
        return Estimates(names, self.values[places], covariance, terms, components)

    def without_aliased(self) -> "Estimates":
        aliased = np.isnan(self.values)
        return self.at(np.flatnonzero(~aliased)) if np.count_nonzero(aliased) else self

    def with_independent(self, name: str, value: float, variance: float) -> "Estimates":
        """With one more, which belongs to no term and is uncorrelated with the others."""
        covariance = np.pad(self.covariance, (0, 1))
        covariance[-1, -1] = variance
        terms = None if self.terms is None else np.append(self.terms, INTERCEPT)
        return Estimates([*self.names, name], np.append(self.values, value), covariance, terms)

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

    def sequential_term_tests(self) -> dict[int, tuple[int, float]]:
        """For each term after those before it: its count of coefficients, and Wald's statistic."""
        assert self.terms is not None
        shares = self.at(np.arange(len(self.names))[::-1]).sequential_chi_squares()[::-1]
        own = {term: self.terms == term for term in dict.fromkeys(self.terms.tolist())}
        return {term: (int(mask.sum()), float(shares[mask].sum())) for term, mask in own.items()}

    @property
    def chi_square(self) -> float:
        return float(self.sequential_chi_squares().sum())

    def require_full_rank(self, singular_ok: bool = False) -> None:
        lost = [self.names[place] for place in np.flatnonzero(np.isnan(self.values))]
        if lost and not singular_ok:
            hint = f"The other columns determine {listing(lost)}: see alias()."
            raise RxError("there are aliased coefficients in the model", hint=hint)

    def correlation_value(self) -> Vector:
        return matrix(as_correlation(self.covariance), self.names, self.names)

    def covariance_value(self) -> Vector:
        """What `vcov` gives."""
        has_aliased = bool(np.isnan(self.values).any())
        return matrix(self.covariance, self.names, self.names, nan_is_na=has_aliased)
