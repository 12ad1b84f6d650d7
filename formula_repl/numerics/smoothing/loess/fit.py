"""Fit a loess surface, by least squares or robustly, and predict from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.distributions.tails import f_upper
from formula_repl.numerics.smoothing.loess.freedom import (
    Freedom,
    approximate_freedom,
    approximate_trace,
    exact_freedom,
)
from formula_repl.numerics.smoothing.loess.options import LoessOptions
from formula_repl.numerics.smoothing.loess.surfaces import Surface, make_surface
from formula_repl.numerics.smoothing.lowess import taper

# A residual of this many median residuals has no weight in a robust fit.
_ROBUST_REACH = 6
# Exact statistics need several square matrices with a side for each row.
_MOST_ROWS_FOR_EXACT = 10_000


class LoessPrediction(NamedTuple):
    values: Floats
    errors: Floats


@dataclass(frozen=True)
class LocalFit:
    # A column for each predictor, which is divided by its divisor before distances are taken.
    x: Floats
    divisors: Floats
    y: Floats
    weights: Floats
    robustness: Floats
    options: LoessOptions
    fitted: Floats
    freedom: Freedom
    scale: float

    @property
    def equivalent_parameters(self) -> float:
        """tr LL'."""
        return self.freedom.one_delta + 2 * self.freedom.trace - len(self.y)

    @cached_property
    def _surface(self) -> Surface:
        return make_surface(self.x / self.divisors, self.weights * self.robustness, self.options)

    def predict(self, x: Floats, *, with_errors: bool) -> LoessPrediction:
        """NaN outside the range of the data, unless the surface is computed directly."""
        x = x.reshape(len(x), len(self.divisors))
        inside = np.isfinite(x).all(axis=1)
        if self.options.surface == "interpolate":
            inside &= ((x >= self.x.min(axis=0)) & (x <= self.x.max(axis=0))).all(axis=1)
        points, (values, errors) = x[inside] / self.divisors, np.full((2, len(x)), np.nan)
        if inside.any():
            values[inside] = self._surface.values(self.y, points)
        if inside.any() and with_errors:
            errors[inside] = self.scale * np.sqrt(self._variances(points))
        return LoessPrediction(values, errors)

    def _variances(self, points: Floats) -> Floats:
        """As in R, a robust fit that is interpolated takes those of the least-squares smoother."""
        surface = self._surface
        if self.options.family == "symmetric" and self.options.surface == "interpolate":
            surface = make_surface(self.x / self.divisors, self.weights, self.options)
        return surface.variances(1 / np.where(self.weights > 0, self.weights, np.inf), points)


def fit_loess(x: Floats, y: Floats, weights: Floats | None, options: LoessOptions) -> LocalFit:
    """`x` is one predictor, or a column for each."""
    x = x[:, None] if x.ndim == 1 else x
    weights = np.ones(len(y)) if weights is None else weights
    options.check(*x.shape)
    if not all(np.isfinite(part).all() for part in (x, y, weights)):
        raise RxError("loess cannot use infinite values")
    if weights.min() < 0 or not weights.any():
        raise RxError("the weights of a loess must not be negative, nor all zero")
    divisors = _spreads(x) if options.normalize and x.shape[1] > 1 else np.ones(x.shape[1])
    points = x / divisors
    if np.abs(points).max() > 1e30:
        raise RxError("a predictor is too large for loess", hint="Change its units.")
    plain = surface = make_surface(points, weights, options)
    fitted, robustness = plain.values(y, points), np.ones(len(y))
    for _ in range(options.iterations - 1 if options.family == "symmetric" else 0):
        misses = np.abs(y - fitted)
        reach = _ROBUST_REACH * float(np.median(misses))
        if reach <= 1e-12 * np.abs(y).max() or not weights[misses < 0.99 * reach].any():
            break
        robustness = taper(misses, reach, 2)
        surface = make_surface(points, weights * robustness, options)
        fitted = surface.values(y, points)
    if plain.polynomials.met_singular or surface.polynomials.met_singular:
        warn("loess has too few different values in some neighbourhoods; a larger span may help")
    residuals, freedom = y - fitted, _freedom(plain, options)
    if surface is not plain:
        pseudovalues = fitted + _robust_residuals(residuals, weights, robustness)
        residuals = pseudovalues - plain.values(pseudovalues, points)
    scale = np.sqrt(weights @ residuals**2 / freedom.one_delta) if freedom.residual > 0 else np.nan
    fit = LocalFit(x, divisors, y, weights, robustness, options, fitted, freedom, float(scale))
    vars(fit)["_surface"] = surface
    return fit


class Comparison(NamedTuple):
    squares: Floats
    # Of each fit against the one before it, so NaN for the first.
    f: Floats
    p: Floats
    df: float


def compare_fits(fits: Sequence[LocalFit]) -> Comparison:
    """Cleveland and Devlin's F tests, on the scale of the most flexible fit."""
    _, first, second = np.array([fit.freedom for fit in fits]).T
    squares = np.array([fit.scale for fit in fits]) ** 2 * first
    fullest = max(fits, key=lambda fit: fit.equivalent_parameters)
    f = np.abs(np.diff(squares) / np.diff(first)) / fullest.scale**2
    df, above = fullest.freedom.residual, np.diff(first) ** 2 / np.abs(np.diff(second))
    p = [
        f_upper(ratio, top, df) if min(top, df) > 0 else np.nan
        for ratio, top in zip(f, above, strict=True)
    ]
    return Comparison(squares, np.append(np.nan, f), np.append(np.nan, p), df)


def _spreads(x: Floats) -> Floats:
    """Each column's standard deviation, without its highest and lowest tenths."""
    trim = int(np.ceil(0.1 * len(x)))
    middle = np.sort(x, axis=0)[trim : len(x) - trim]
    if len(middle) < 2 or not np.ptp(middle, axis=0).all():
        raise RxError(
            "loess cannot put the predictors on one scale, since one of them hardly varies",
            hint="Leave it out, or scale them yourself and use normalize = FALSE.",
        )
    return np.asarray(middle.std(axis=0, ddof=1))


def _freedom(surface: Surface, options: LoessOptions) -> Freedom:
    n, predictors = surface.polynomials.x.shape
    if options.statistics == "none":
        return Freedom(np.nan, np.nan, np.nan)
    if options.statistics == "exact":
        if n > _MOST_ROWS_FOR_EXACT:
            raise RxError(f"exact statistics take at most {_MOST_ROWS_FOR_EXACT} rows, not {n}")
        return exact_freedom(surface.matrix())
    parameters = options.parameters(predictors)
    if options.trace_hat == "approximate" and options.surface == "interpolate":
        trace = approximate_trace(options.span, predictors, parameters)
    else:
        trace = surface.trace()
    return approximate_freedom(trace, n, predictors, parameters)


def _robust_residuals(residuals: Floats, weights: Floats, robustness: Floats) -> Floats:
    """The bisquare's influence, over its mean slope (Cleveland, Grosse and Shyu 1992)."""
    squares = weights * residuals**2
    reach = _ROBUST_REACH * np.median(np.sqrt(squares))
    shares = squares / reach**2 if reach > 0 else np.zeros(len(squares))
    slope = np.mean(np.sqrt(robustness) * (1 - 5 * shares))
    return np.asarray(robustness * residuals / slope)
