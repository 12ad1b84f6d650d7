"""Profile intervals for the variance parameters and coefficients of lmer and glmer."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from formula_repl.lazy import cached_property
from formula_repl.models.families.mixed.components import correlations
from formula_repl.models.families.mixed.lme4.fit import Lme4Fit
from formula_repl.models.families.mixed.lme4.glmer import GlmerFit
from formula_repl.models.families.mixed.lme4.lmer import LmerFit
from formula_repl.numerics.distributions.tails import t_multiplier
from formula_repl.numerics.mixed.optimiser import differences
from formula_repl.numerics.mixed.profile import Measured, Profile, Quantity
from formula_repl.values.core import Floats

_NUDGE = 0.03


class Spread(NamedTuple):
    """In a random term, an effect's standard deviation, or the correlation of two."""

    term: int
    first: int
    second: int


def spreads(fit: Lme4Fit) -> list[Spread]:
    found = []
    for term, part in enumerate(fit.matrices.random):
        width = len(part.names)
        found += [Spread(term, i, i) for i in range(width)]
        if part.bar.shape == "unstructured":
            found += [Spread(term, i, j) for i in range(width) for j in range(i + 1, width)]
    return found


def parameter_names(fit: Lme4Fit, *, numbered: bool) -> list[str]:
    """The spreads, sigma if there is one, and the coefficients."""
    names = []
    for count, (term, first, second) in enumerate(spreads(fit), 1):
        part = fit.matrices.random[term]
        own = (
            f"sd_{part.names[first]}"
            if first == second
            else f"cor_{part.names[second]}.{part.names[first]}"
        )
        names.append(f".sig{count:02}" if numbered else f"{own}|{part.name}")
    return [
        *names,
        *[".sigma" if numbered else "sigma"] * fit.has_residual_variance,
        *fit.matrices.names,
    ]


def parameter_values(fit: Lme4Fit) -> Floats:
    values = [_spread_in(fit.covariances[spread.term], spread) for spread in spreads(fit)]
    return np.array([*values, *[fit.sigma] * fit.has_residual_variance, *fit.optimum.beta])


def _spread_in(covariance: Floats, spread: Spread) -> float:
    _, first, second = spread
    return (
        math.sqrt(covariance[first, first])
        if first == second
        else float(correlations(covariance)[first, second])
    )


class _Likelihood(NamedTuple):
    """Of theta, then the log of sigma unless `unit` is None, then the coefficients."""

    deviance: Measured
    estimates: Floats
    unit: float | None
    to_coefficients: Floats


def _likelihood(fit: Lme4Fit) -> _Likelihood:
    if isinstance(fit, LmerFit):
        model = fit.model
        estimates = np.append(model.with_sigma(fit.optimum.parameters), fit.state.beta)
        unit = model.units.of_response / math.exp(model.residuals.log_level(np.zeros(0)))
        return _Likelihood(
            model.deviance_in_everything, estimates, unit, model.units.of_coefficients
        )
    assert isinstance(fit, GlmerFit)
    laplace, _, triangle = fit.at_mode
    back = np.asarray(np.linalg.inv(triangle))
    return _Likelihood(lambda at: laplace.objective(at)[:2], fit.optimum.parameters, None, back)


class Profiles:
    def __init__(self, fit: Lme4Fit, level: float) -> None:
        self._fit, self._z = fit.by_maximum_likelihood, t_multiplier(level, math.inf)
        self._likelihood = _likelihood(self._fit)
        self._spreads, self._count = spreads(fit), fit.structure.count
        self._found: dict[Spread, tuple[float, float]] = {}

    @cached_property
    def _profile(self) -> Profile:
        deviance, estimates, _, _ = self._likelihood
        nudged, start = estimates.copy(), self._fit.structure.start
        is_zero = (start != 0) & (np.abs(estimates[: self._count]) < _NUDGE / 10)
        nudged[: self._count][is_zero] = _NUDGE
        return Profile(deviance, estimates, nudged)

    def limits(self, places: Iterable[int]) -> Floats:
        """A row for each of these places in `parameter_names`."""
        with np.errstate(all="ignore"):
            return np.reshape([self._interval(place) for place in places], (-1, 2))

    def _interval(self, place: int) -> tuple[float, float]:
        if place < len(self._spreads):
            return self._of_spread(self._spreads[place])
        estimates, unit = self._likelihood.estimates, self._likelihood.unit
        weights, place = np.zeros(len(estimates)), place - len(self._spreads) - (unit is not None)
        if place < 0 and unit is not None:
            weights[self._count] = 1
            low, high = self._profile.interval(
                Quantity(lambda at: (float(at @ weights), weights)), self._z
            )
            return unit * math.exp(low), unit * math.exp(high)
        row, value = self._likelihood.to_coefficients[place], self._fit.optimum.beta[place]
        weights[len(weights) - len(row) :] = row
        shift = Quantity(lambda at: (float((at - estimates) @ weights), weights))
        low, high = self._profile.interval(shift, self._z)
        return value + low, value + high

    def _of_spread(self, spread: Spread) -> tuple[float, float]:
        if spread not in self._found:
            is_deviation = spread.first == spread.second
            self._found[spread] = (
                self._of_deviation(spread) if is_deviation else self._of_correlation(spread)
            )
        return self._found[spread]

    def _of_deviation(self, spread: Spread) -> tuple[float, float]:
        measure = self._measured(lambda covariance: _spread_in(covariance, spread), spread.term)
        typical = np.append(self._fit.structure.start, self._likelihood.estimates[self._count :])
        widest = max(measure(typical)[0], parameter_values(self._fit)[self._spreads.index(spread)])
        return self._profile.interval(Quantity(measure, 0, math.inf, widest), self._z)

    def _of_correlation(self, spread: Spread) -> tuple[float, float]:
        """By its angle, which has no corner at ±1. Beside a zero deviation it can be anything."""
        term, first, second = spread
        if not all(self._of_spread(Spread(term, each, each))[0] for each in (first, second)):
            return -1.0, 1.0
        measure = self._measured(lambda covariance: math.acos(_spread_in(covariance, spread)), term)
        narrowest, widest = self._profile.interval(Quantity(measure, 0, math.pi, 0.5), self._z)
        return math.cos(widest), math.cos(narrowest)

    def _measured(self, of_covariance: Callable[[Floats], float], term: int) -> Measured:
        structure, count = self._fit.structure, self._count
        has_sigma = self._likelihood.unit is not None
        unit = self._fit.model.units.of_response if isinstance(self._fit, LmerFit) else 1.0

        def value(leading: Floats) -> Floats:
            scale = unit * math.exp(leading[count]) if has_sigma else 1.0
            root = scale * structure.term_factors(leading[:count])[term]
            return np.array(of_covariance(root @ root.T))

        def measure(at: Floats) -> tuple[float, Floats]:
            leading, gradient = at[: count + has_sigma], np.zeros(len(at))
            gradient[: len(leading)] = differences(value, leading, 1e-6)
            return float(value(leading)), gradient

        return measure
