"""The likelihood of a glm with one coefficient held away from its estimate."""

from collections.abc import Iterable, Iterator
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from formula_repl.formula.design import Design
from formula_repl.models.families.glm.fit import GlmFit
from formula_repl.models.inference.profile import Profile, ProfilePoint
from formula_repl.numerics import special
from formula_repl.numerics.solver.blocks import as_compact
from formula_repl.numerics.solver.irls import irls
from formula_repl.numerics.solver.misfit import linear_combination
from formula_repl.values.core import Floats, Ints


class _Columns(NamedTuple):
    """Some columns of a design."""

    design: Design
    places: Ints

    @property
    def shape(self) -> tuple[int, int]:
        return self.design.shape[0], len(self.places)

    @property
    def has_intercept(self) -> bool:
        return self.design.has_intercept and 0 in self.places

    def block(self, rows: slice) -> Floats:
        return self.design.block(rows)[:, self.places]


def profile_interval(fit: GlmFit, place: int, level: float) -> Floats:
    """The two limits for the coefficient at `place`, with NaN for one that is never reached."""
    if fit.aliased[place] or not fit.dispersion > 0:
        return np.full(2, np.nan)
    return glm_profile(fit, place, (1 - level) / 4).limits(level)


def glm_profile(fit: GlmFit, place: int, alpha: float) -> Profile:
    places = fit.solution.kept[fit.solution.kept != place]
    others = as_compact(_Columns(fit.design, places))
    column = linear_combination(fit.design, 1.0 * (np.arange(len(fit.names)) == place))
    offset = 0 if fit.problem.offset is None else fit.problem.offset
    estimates = fit.estimates

    def walk(values: Iterable[float]) -> Iterator[ProfilePoint]:
        eta = fit.linear_predictors
        for value in values:
            refit = irls(others, fit.problem._replace(offset=offset + column * value), eta)
            eta, coefficients = refit.point.eta, estimates.values.copy()
            coefficients[place], coefficients[places] = value, refit.solution.coefficients
            yield ProfilePoint((refit.point.deviance - fit.deviance) / fit.dispersion, coefficients)

    error = estimates.standard_errors[place]
    return Profile.along(walk, estimates.values, place, error, _reach(fit, alpha))


def _reach(fit: GlmFit, alpha: float) -> float:
    """How far the signed root is followed: somewhat past the quantile that is wanted."""
    if fit.family.dispersion is not None:
        return NormalDist().inv_cdf(1 - alpha / 2)
    return float(special.stdtrit(fit.frame.nrow - len(fit.names), 1 - alpha / 2))
