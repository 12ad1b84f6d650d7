"""Confidence intervals for coefficients."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from formula_repl.digits import format_numbers
from formula_repl.errors import advise
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.arguments.estimates import Estimated, coefficients_among, estimates_of
from formula_repl.models.families.glm.fit import GlmFit
from formula_repl.models.families.glm.profile import profile_interval
from formula_repl.models.inference.coefficients import wald_limits
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.protocol import Model
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Floats, Ints, Vector, strings
from formula_repl.values.matrix import matrix
from formula_repl.values.subscripts import select_within


def chosen_coefficients(names: list[str], parm: Vector | None) -> Ints:
    if parm is not None and parm.kind == "double" and len(parm) == 1 and 0 < parm.data[0] < 1:
        advise(f"the second argument picks coefficients; did you mean level = {parm.data[0]:g}?")
    return select_within(parm, len(names), strings(names))


def interval_matrix(
    lower: Floats, upper: Floats, names: list[str], level: float, percent: str = " %"
) -> Vector:
    """Limits under headers such as `2.5 %`."""
    return matrix(np.array([lower, upper]).T, names, _headers(level, percent))


@lru_cache(maxsize=8)
def _headers(level: float, percent: str) -> Vector:
    tail = (1 - level) / 2
    percents = format_numbers([100 * tail, 100 * (1 - tail)], digits=3, scipen=100)
    return strings(text + percent for text in percents)


@builtin("confint", generic=True)
def confint(
    context: Context, object: Estimated, parm: Vector | None = None, level: Level = 0.95
) -> Vector:
    """Confidence intervals for all the coefficients, or those that `parm` names or numbers.

    > confint(lm(dist ~ speed, cars), "speed")
             2.5 %   97.5 %
    speed 3.096964 4.767853
    """
    estimates, fit = estimates_of(context, object), Model.behind(object)
    is_own = fit is not None and len(estimates.names) == len(fit.table.names)
    return wald_intervals(estimates, parm, level, fit.table.df if fit and is_own else np.inf)


@builtin("confint.default")
def confint_default(
    context: Context, object: Estimated, parm: Vector | None = None, level: Level = 0.95
) -> Vector:
    """Wald intervals: each estimate, give or take a normal quantile times its standard error.

    > confint.default(glm(am ~ wt, binomial, mtcars), "wt")
           2.5 %    97.5 %
    wt -6.839293 -1.208647
    """
    estimates = coefficients_among(estimates_of(context, object), object)
    return wald_intervals(estimates, parm, level, np.inf)


@builtin("confint.glm")
def confint_glm(object: GlmFit, parm: Vector | None = None, level: Level = 0.95) -> Vector:
    """Profile-likelihood intervals for the coefficients of a glm."""
    chosen = chosen_coefficients(object.names, parm)
    return profile_table(
        {object.names[p]: profile_interval(object, p, level) for p in chosen}, level
    )


def profile_table(limits: Mapping[str, Floats], level: float, percent: str = " %") -> Vector:
    """As in R, the limits of just one coefficient come as a vector."""
    lower, upper = np.reshape(list(limits.values()), (-1, 2)).T
    table = interval_matrix(lower, upper, list(limits), level, percent)
    return table.bare().with_names(table.dimnames[1]) if len(limits) == 1 else table


def wald_intervals(
    estimates: Estimates, parm: Vector | None, level: float, df: Floats | float
) -> Vector:
    places = chosen_coefficients(estimates.names, parm)
    chosen = estimates if parm is None else estimates.at(places)
    each_df = df[places] if isinstance(df, np.ndarray) else np.full(len(places), df)
    limits = wald_limits(chosen.values, chosen.standard_errors, each_df, level)
    return interval_matrix(*limits, chosen.names, level)
