"""ROC curves: how well a score tells cases from controls.

The area's variance is that of DeLong, DeLong and Clarke-Pearson (1988), worked out from ranks.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.lazy import cached_property
from formula_repl.values.core import Floats, Ints


class Counts(NamedTuple):
    """At each of some thresholds."""

    thresholds: Floats
    specificities: Floats
    sensitivities: Floats

    def at(self, places: Ints) -> "Counts":
        return Counts(*(numbers[places] for numbers in self))


@dataclass(frozen=True)
class Curve:
    controls: Floats
    cases: Floats
    # Do the cases have the higher scores?
    is_rising: bool = True

    def _oriented(self, scores: Floats) -> Floats:
        return scores if self.is_rising else -scores

    @cached_property
    def _sorted(self) -> tuple[Floats, Floats]:
        return np.sort(self._oriented(self.controls)), np.sort(self._oriented(self.cases))

    def at_thresholds(self, thresholds: Floats) -> Counts:
        """A score at the threshold counts as a case."""
        controls, cases = (np.searchsorted(x, self._oriented(thresholds)) for x in self._sorted)
        return Counts(thresholds, controls / len(self.controls), 1 - cases / len(self.cases))

    @cached_property
    def points(self) -> Counts:
        """From calling every score a case to calling none, halfway between each two scores."""
        scores = np.unique(np.concatenate(self._sorted))
        halfway = scores[:-1] / 2 + scores[1:] / 2
        # Two scores may have no number between them.
        halfway = np.where(halfway > scores[:-1], halfway, scores[1:])
        return self.at_thresholds(self._oriented(np.concatenate([[-np.inf], halfway, [np.inf]])))

    @cached_property
    def placements(self) -> tuple[Floats, Floats]:
        """For each control the share of cases above it, and for each case of controls below it."""

        def share_below(others: Floats, scores: Floats) -> Floats:
            ends = np.searchsorted(others, scores, "left") + np.searchsorted(
                others, scores, "right"
            )
            return np.asarray(ends / (2 * len(others)))

        controls, cases = self._sorted
        above = 1 - share_below(cases, self._oriented(self.controls))
        return above, share_below(controls, self._oriented(self.cases))

    @property
    def area(self) -> float:
        return float(self.placements[1].mean())

    def covariance(self, other: "Curve") -> float:
        """Of the areas under two curves of the same people."""
        if min(len(self.controls), len(self.cases)) < 2:
            return math.nan
        pairs = zip(self.placements, other.placements, strict=True)
        return float(sum(np.cov(own, theirs)[0, 1] / len(own) for own, theirs in pairs))

    @property
    def variance(self) -> float:
        return self.covariance(self)

    def _axes(self, of_sensitivity: bool) -> tuple[Floats, Floats]:
        """That measure as it rises, and the other as it falls."""
        _, specificities, sensitivities = self.points
        if of_sensitivity:
            return sensitivities[::-1], specificities[::-1]
        return specificities, sensitivities

    def partial_area(self, low: float, high: float, *, of_sensitivity: bool) -> float:
        x, y = self._axes(of_sensitivity)
        left, right = np.clip(x[:-1], low, high), np.clip(x[1:], low, high)
        slopes = np.diff(y) / np.where(np.diff(x) > 0, np.diff(x), 1)
        return float((right - left) @ (y[:-1] + slopes * ((left + right) / 2 - x[:-1])))

    def reaching(self, targets: Floats, *, of_sensitivity: bool) -> Counts:
        """The best point with each sensitivity or specificity. One between two has no threshold."""
        if not ((targets >= 0) & (targets <= 1)).all():
            raise RxError("a sensitivity or a specificity must be from 0 to 1, or 100 in percent")
        x, y = self._axes(of_sensitivity)
        thresholds = self.points.thresholds[:: -1 if of_sensitivity else 1]
        after = np.searchsorted(x, targets - 1e-12)
        is_on, before = np.abs(x[after] - targets) <= 1e-12, np.maximum(after - 1, 0)
        share = (targets - x[before]) / np.where(is_on, 1, x[after] - x[before])
        others = np.where(is_on, y[after], y[before] + share * (y[after] - y[before]))
        pair = (others, targets) if of_sensitivity else (targets, others)
        return Counts(np.where(is_on, thresholds[after], np.nan), *pair)

    def best(self, weight: float = 1, *, is_nearest_corner: bool = False) -> Counts:
        """By Youden's index, or by distance from the top left. `weight` is specificity's."""
        _, specificities, sensitivities = self.points
        merit = sensitivities + weight * specificities
        if is_nearest_corner:
            merit = -((1 - sensitivities) ** 2 + weight * (1 - specificities) ** 2)
        return self.points.at(np.flatnonzero(merit >= merit.max() - 1e-12))

    @property
    def corners(self) -> Counts:
        """The points that no other betters in one measure while it equals in the other."""
        _, specificities, sensitivities = self.points
        gains = np.diff(specificities, prepend=-1) > 0
        loses = np.diff(sensitivities, append=-1) < 0
        return self.points.at(np.flatnonzero(gains & loses))

    def measures(self, counts: Counts, weight: float = 1) -> dict[str, Floats]:
        """Under pROC's names, in its order."""
        thresholds, sp, se = counts
        tn, tp = sp * len(self.controls), se * len(self.cases)
        tn, tp = (np.where(np.isnan(thresholds), n, np.round(n)) for n in (tn, tp))
        fn, fp = len(self.cases) - tp, len(self.controls) - tn
        accuracy = (tn + tp) / (len(self.controls) + len(self.cases))
        with np.errstate(divide="ignore", invalid="ignore"):
            npv, ppv, positive, negative = (
                tn / (tn + fn),
                tp / (tp + fp),
                se / (1 - sp),
                (1 - se) / sp,
            )
        return {
            "threshold": thresholds,
            "specificity": sp,
            "sensitivity": se,
            "accuracy": accuracy,
            "tn": tn,
            "tp": tp,
            "fn": fn,
            "fp": fp,
            "npv": npv,
            "ppv": ppv,
            "fdr": 1 - ppv,
            "fpr": 1 - sp,
            "tpr": se,
            "tnr": sp,
            "fnr": 1 - se,
            "1-specificity": 1 - sp,
            "1-sensitivity": 1 - se,
            "1-accuracy": 1 - accuracy,
            "1-npv": 1 - npv,
            "1-ppv": 1 - ppv,
            "precision": ppv,
            "recall": se,
            "lr_pos": positive,
            "lr_neg": negative,
            "youden": se + weight * sp,
            "closest.topleft": (1 - se) ** 2 + weight * (1 - sp) ** 2,
        }


class Difference(NamedTuple):
    """Of two areas. `df` is infinite for curves of the same people."""

    estimate: float
    error: float
    df: float

    @classmethod
    def of(cls, first: Curve, second: Curve, *, is_paired: bool) -> "Difference":
        variances = np.array([first.variance, second.variance])
        estimate, total = first.area - second.area, float(variances.sum())
        if is_paired:
            return cls(estimate, math.sqrt(max(total - 2 * first.covariance(second), 0)), math.inf)
        sizes = np.array([len(curve.controls) + len(curve.cases) for curve in (first, second)])
        df = total**2 / float((variances**2 / (sizes - 1)).sum()) if total else math.nan
        return cls(estimate, math.sqrt(total), df)
