"""M-estimates by reweighted least squares, with the starting point and stopping rule of `rlm`."""

import math
from statistics import NormalDist
from typing import Literal, NamedTuple

import numpy as np

from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.descriptive.order_statistics import median
from formula_repl.numerics.robust.psi import Psi
from formula_repl.numerics.solver.least_squares import Rows, least_squares

TOL = 1e-7
# The median size of a standard normal variate, as it is usually rounded.
NORMAL_MEDIAN = 0.6745


class Sample(NamedTuple):
    """Prior weights are either precisions or counts of cases."""

    y: Floats
    precisions: Floats | None = None
    cases: Floats | None = None

    @property
    def weights(self) -> Floats | None:
        return self.cases if self.precisions is None else self.precisions

    @property
    def size(self) -> float:
        if self.cases is not None:
            return float(self.cases.sum())
        return len(self.y) if self.precisions is None else int(np.count_nonzero(self.precisions))

    def standardised(self, residuals: Floats) -> Floats:
        return residuals if self.precisions is None else residuals * np.sqrt(self.precisions)

    def total(self, values: Floats) -> float:
        """Over the cases."""
        if self.precisions is not None:
            return float(values[self.precisions > 0].sum())
        return float(values.sum() if self.cases is None else self.cases @ values)

    def median(self, values: Floats) -> float:
        if self.cases is None:
            return median(values if self.precisions is None else values[self.precisions > 0])
        order = np.argsort(values)
        reached = np.cumsum(self.cases[order])
        middle = [np.searchsorted(reached, reached[-1] / 2, side) for side in ("left", "right")]
        return float(values[order[middle]].mean())


class Settings(NamedTuple):
    psi: Psi
    # The scale follows the median residual, or Huber's second proposal, or stays as it starts.
    scale_rule: Literal["MAD", "Huber", "fixed"] = "MAD"
    k2: float = 1.345
    maxit: int = 20
    acc: float = 1e-4
    watched: Literal["resid", "coef", "w"] = "resid"


class Reweighted(NamedTuple):
    coefficients: Floats
    residuals: Floats
    scale: float
    # What psi gave each row in the last step.
    weights: Floats
    # How far each step moved what is watched, as a share of its length.
    changes: list[float]
    converged: bool


def m_estimate(
    design: Rows,
    sample: Sample,
    settings: Settings,
    start: Floats,
    residuals: Floats,
    scale: float | None = None,
) -> Reweighted:
    """`residuals` are those of the coefficients `start`."""
    scaled = sample.standardised(residuals)
    scale = sample.median(np.abs(scaled)) / NORMAL_MEDIAN if scale is None else scale
    fit = Reweighted(start, residuals, scale, np.ones(len(residuals)), [], False)
    # Residuals this small are the rounding of an exact fit.
    negligible = 1e-14 * sample.median(np.abs(sample.standardised(sample.y)))
    for _ in range(settings.maxit):
        scale = _next_scale(sample, settings, scaled, fit.scale, len(start))
        if scale <= negligible:
            return fit._replace(scale=0.0, converged=True)
        weights, prior = settings.psi.weight(scaled / scale), sample.weights
        solution = least_squares(
            design, sample.y, weights if prior is None else weights * prior, TOL
        )
        before, scaled_before = fit, scaled
        fit = Reweighted(
            solution.coefficients, solution.residuals, scale, weights, fit.changes, False
        )
        scaled = sample.standardised(fit.residuals)
        old, new = {
            "resid": (scaled_before, scaled),
            "coef": (before.coefficients, fit.coefficients),
            "w": (before.weights, weights),
        }[settings.watched]
        fit.changes.append(math.sqrt(float((old - new) @ (old - new)) / (float(old @ old) or 1)))
        if fit.changes[-1] <= settings.acc:
            return fit._replace(converged=True)
    return fit


def _next_scale(
    sample: Sample, settings: Settings, scaled: Floats, scale: float, rank: int
) -> float:
    if settings.scale_rule == "MAD":
        return sample.median(np.abs(scaled)) / NORMAL_MEDIAN
    if settings.scale_rule == "fixed":
        return scale
    k, normal = settings.k2, NormalDist()
    inside = 2 * normal.cdf(k) - 1
    # The mean of min(z^2, k^2) for a standard normal z.
    expected = inside + k * k * (1 - inside) - 2 * k * normal.pdf(k)
    clipped = sample.total(np.minimum(scaled * scaled, (k * scale) ** 2))
    return math.sqrt(clipped / ((sample.size - rank) * expected))


def effective_deviation(sample: Sample, psi: Psi, fit: Reweighted) -> float:
    """What takes the place of sigma in the standard errors (Huber, 1981, section 7.6)."""
    if not fit.scale:
        return 0.0
    size, rank, scaled = sample.size, len(fit.coefficients), sample.standardised(fit.residuals)
    pulls, slopes = scaled * psi.weight(scaled / fit.scale), psi.slope(scaled / fit.scale)
    mean_slope = sample.total(slopes) / size
    variance = sample.total((slopes - mean_slope) ** 2) / (size - 1)
    correction = 1 + rank * variance / (size * mean_slope**2)
    return math.sqrt(sample.total(pulls * pulls) / (size - rank)) * correction / mean_slope
