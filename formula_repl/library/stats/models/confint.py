"""Confidence intervals for coefficients."""

from typing import Annotated

import numpy as np

from formula_repl.digits import format_numbers
from formula_repl.errors import RxError, advise
from formula_repl.models.families.glm.fit import GlmFit, Regression
from formula_repl.models.inference.profile import profile_interval
from formula_repl.models.inference.wald import Estimates
from formula_repl.numerics.distributions.tails import t_multiplier
from formula_repl.runtime.builtins.converters import converter_for
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.values.core import Floats, Ints, Value, Vector, strings
from formula_repl.values.environment import Environment
from formula_repl.values.matrix import matrix
from formula_repl.values.subscripts import select_within


def _level(value: Value, env: Environment) -> float:
    level: float = converter_for(float)(value, env)
    if not 0 < level < 1:
        raise RxError("must be between 0 and 1, such as 0.95")
    return level


Level = Annotated[float, _level]


def chosen_coefficients(names: list[str], parm: Vector | None) -> Ints:
    if parm is not None and parm.kind == "double" and len(parm) == 1 and 0 < parm.data[0] < 1:
        advise(f"the second argument picks coefficients; did you mean level = {parm.data[0]:g}?")
    return select_within(parm, len(names), strings(names))


def interval_matrix(lower: Floats, upper: Floats, names: list[str], level: float) -> Vector:
    """Limits under headers such as `2.5 %`."""
    tail = (1 - level) / 2
    percents = format_numbers([100 * tail, 100 * (1 - tail)], digits=3, scipen=100)
    return matrix(np.column_stack([lower, upper]), names, [f"{text} %" for text in percents])


@builtin("confint", generic=True)
def confint(object: Regression, parm: Vector | None = None, level: Level = 0.95) -> Vector:
    """Confidence intervals for all the coefficients, or those that `parm` names or numbers.

    > confint(lm(dist ~ speed, cars), "speed")
             2.5 %   97.5 %
    speed 3.096964 4.767853
    """
    return wald_intervals(Estimates.of(object), parm, level, object.df_residual)


@builtin("confint.default")
def confint_default(object: Regression, parm: Vector | None = None, level: Level = 0.95) -> Vector:
    """Wald intervals: each estimate, give or take a normal quantile times its standard error.

    > confint.default(glm(am ~ wt, binomial, mtcars), "wt")
           2.5 %    97.5 %
    wt -6.839293 -1.208647
    """
    return wald_intervals(Estimates.of(object), parm, level, np.inf)


@builtin("confint.glm")
def confint_glm(object: GlmFit, parm: Vector | None = None, level: Level = 0.95) -> Vector:
    """Profile-likelihood intervals for the coefficients of a glm."""
    chosen = chosen_coefficients(object.names, parm)
    limits = np.array([profile_interval(object, place, level) for place in chosen]).reshape(-1, 2)
    table = interval_matrix(
        limits[:, 0], limits[:, 1], [object.names[place] for place in chosen], level
    )
    return table.bare().with_names(table.dimnames[1]) if len(chosen) == 1 else table


def wald_intervals(estimates: Estimates, parm: Vector | None, level: float, df: float) -> Vector:
    chosen = estimates.at(chosen_coefficients(estimates.names, parm))
    reach = t_multiplier(level, df) * chosen.standard_errors
    return interval_matrix(chosen.values - reach, chosen.values + reach, chosen.names, level)
