"""Numbers worked out from a fit, with their slopes in its coefficients: the delta method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from formula_repl.lazy import cached_property
from formula_repl.models.inference.delta_method import errors_from
from formula_repl.models.inference.wald import Estimates
from formula_repl.values.core import Floats, Ints, Mask
from formula_repl.values.grouping import Groups

# A quantity cannot be estimated if more than this share of it lies where the data say nothing.
_MOST_UNSEEN = 1e-6
# What rounding can leave of a value, and of a standard error, once differences have found slopes.
_VALUE_ROUNDING, _ERROR_ROUNDING = 1e-6, 1e-9


@dataclass(frozen=True)
class Quantities:
    """`slopes` has a row for each value, and a column for each of the `coefficients`.

    If the fit has aliased columns, the slopes in its whole design follow those, and the columns of
    `unseen` are the directions in that design along which no fitted row changes.
    """

    values: Floats
    slopes: Floats
    coefficients: Estimates
    unseen: Floats | None = None

    @classmethod
    def of(cls, estimates: Estimates) -> "Quantities":
        kept = estimates.without_aliased()
        return cls(kept.values, np.eye(len(kept.values)), kept)

    @staticmethod
    def stacked(parts: Sequence["Quantities"]) -> "Quantities":
        values = np.concatenate([part.values for part in parts])
        return replace(parts[0], values=values, slopes=np.vstack([part.slopes for part in parts]))

    def __len__(self) -> int:
        return len(self.values)

    def at(self, places: Ints | Sequence[int]) -> "Quantities":
        return replace(self, values=self.values[places], slopes=self.slopes[places])

    def combined(self, multipliers: Floats, values: Floats | None = None) -> "Quantities":
        """One for each row of multipliers. A missing value spoils only those that use it.

        With `values`, these are of a function of the quantities, and the multipliers its slopes.
        """
        is_lost = ~np.isfinite(self.values) | ~np.isfinite(self.slopes).all(axis=1)
        known = replace(
            self,
            values=np.where(is_lost, 0, self.values),
            slopes=np.where(is_lost[:, None], 0, self.slopes),
        )
        if values is None:
            values = multipliers @ known.values
            values[multipliers[:, is_lost].any(axis=1)] = np.nan
        found = replace(self, values=values, slopes=multipliers @ known.slopes)
        return found._without_rounding(np.abs(multipliers), known)

    def _without_rounding(self, sizes: Floats, parts: "Quantities") -> "Quantities":
        """A difference that the model makes zero, as of parallel slopes, is exactly zero.

        Otherwise its test would divide one rounding error by another, and could pass any level.
        """
        is_zero = np.abs(self.values) <= _VALUE_ROUNDING * (sizes @ np.abs(parts.values))
        if not is_zero.any():
            return self
        own, theirs = (errors_from(each.gradients, self.coefficients) for each in (self, parts))
        is_zero &= own <= _ERROR_ROUNDING * (sizes @ theirs)
        slopes = self.slopes.copy()
        slopes[is_zero, : len(self.coefficients.values)] = 0
        return replace(self, values=np.where(is_zero, 0, self.values), slopes=slopes)

    def totals(self, groups: Groups, shares: Floats) -> "Quantities":
        """Each group's sum of its quantities times their shares."""
        if groups.size == 1:
            values, slopes = (shares @ self.values)[None], (shares @ self.slopes)[None]
            return replace(self, values=values, slopes=slopes)
        columns = self.values, *self.slopes.T
        sums = np.array(
            [np.bincount(groups.codes, c * shares, groups.size) for c in columns], float
        )
        return replace(self, values=sums[0], slopes=sums[1:].T)

    def through(self, values: Floats, derivatives: Floats) -> "Quantities":
        """A function of each, given its values and derivatives."""
        return replace(self, values=values, slopes=self.slopes * derivatives[:, None])

    def times(self, factors: Floats) -> "Quantities":
        return self.through(self.values * factors, factors)

    def shifted(self, by: Floats | float) -> "Quantities":
        return replace(self, values=self.values + by)

    def logarithms(self) -> "Quantities":
        return self.through(np.log(self.values), 1 / self.values)

    def __add__(self, other: "Quantities") -> "Quantities":
        return replace(self, values=self.values + other.values, slopes=self.slopes + other.slopes)

    def __sub__(self, other: "Quantities") -> "Quantities":
        return replace(self, values=self.values - other.values, slopes=self.slopes - other.slopes)

    def __truediv__(self, other: "Quantities") -> "Quantities":
        ratios = self.values / other.values
        slopes = (self.slopes - other.slopes * ratios[:, None]) / other.values[:, None]
        return replace(self, values=ratios, slopes=slopes)

    @property
    def gradients(self) -> Floats:
        """The slopes in the estimated coefficients alone."""
        return self.slopes[:, : len(self.coefficients.values)]

    @property
    def unseen_parts(self) -> Floats:
        """Each one's slope along each direction that the data cannot tell."""
        if self.unseen is None:
            return np.zeros((len(self), 0))
        return self.slopes[:, -len(self.unseen) :] @ self.unseen

    @cached_property
    def is_estimable(self) -> Mask:
        """False for one that would change with the coding of a fit's aliased columns."""
        if self.unseen is None:
            return ~np.isnan(self.values)
        sizes = np.linalg.norm(self.slopes[:, -len(self.unseen) :], axis=1)
        is_seen = np.linalg.norm(self.unseen_parts, axis=1) <= _MOST_UNSEEN * sizes
        return np.asarray(is_seen & ~np.isnan(self.values))

    @property
    def estimates(self) -> Floats:
        """NaN for one that cannot be estimated."""
        return np.where(self.is_estimable, self.values, np.nan)

    @cached_property
    def errors(self) -> Floats:
        return np.where(self.is_estimable, errors_from(self.gradients, self.coefficients), np.nan)

    @property
    def covariance(self) -> Floats:
        gradients = np.where(self.is_estimable[:, None], self.gradients, np.nan)
        return np.asarray(gradients @ self.coefficients.covariance @ gradients.T)

    def independent(self) -> tuple["Quantities", bool]:
        """Independent combinations that span all that can be estimated, and if that is all."""
        known = self.at(np.flatnonzero(~np.isnan(self.values)))
        is_whole = bool(self.is_estimable.all())
        if not known.is_estimable.all():
            directions, sizes, _ = np.linalg.svd(known.unseen_parts)
            known = known.combined(directions.T[np.sum(sizes > _MOST_UNSEEN * sizes[0]) :])
        # Judged against the sizes before combining, since a combination may be mere rounding.
        scales = self.coefficients.standard_errors
        reach = np.linalg.norm(np.nan_to_num(self.gradients * scales), axis=1)
        own = np.linalg.norm(known.gradients * scales, axis=1)
        rows = np.flatnonzero(own > 1e-10 * reach.max(initial=0))
        directions, sizes, _ = np.linalg.svd(
            known.gradients[rows] * scales / own[rows, None], full_matrices=False
        )
        kept = directions.T[sizes > 1e-7] / own[rows]
        return replace(known.at(rows).combined(kept), unseen=None), is_whole

    def in_turn(self) -> "Quantities":
        """What each adds to those before it, at right angles to them, if it adds anything."""
        steps, basis = np.zeros((0, len(self))), np.zeros((0, self.gradients.shape[1]))
        for step, row in zip(np.eye(len(self)), self.gradients, strict=True):
            shares = basis @ row
            if (size := np.linalg.norm(left := row - shares @ basis)) > 1e-7 * np.linalg.norm(row):
                steps = np.vstack([steps, (step - shares @ steps) / size])
                basis = np.vstack([basis, left / size])
        return self.combined(steps)

    @property
    def chi_square(self) -> float:
        """Wald's, that all are zero. They must be independent."""
        return Estimates([], self.values, self.covariance).chi_square
