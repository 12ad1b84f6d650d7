"""Tests and intervals for lme4's fits."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.arguments.fits import fit_from
from formula_repl.library.lme4.fitting import showing_progress
from formula_repl.library.lme4.prediction import bootstrap_fits
from formula_repl.library.stats.models.confint import chosen_coefficients, interval_matrix
from formula_repl.models.families.mixed.fit import by_maximum_likelihood, is_restricted
from formula_repl.models.families.mixed.lme4.fit import Lme4Fit
from formula_repl.models.families.mixed.lme4.profiles import (
    Profiles,
    parameter_names,
    parameter_values,
)
from formula_repl.models.families.mixed.lme4.tables import comparison_table, sequential_table
from formula_repl.models.inference.anova_table import AnovaTable
from formula_repl.models.inference.coefficients import CoefficientTable
from formula_repl.models.inference.comparable import advise_on_likelihoods, require_same_response
from formula_repl.models.protocol import HasLikelihood
from formula_repl.numerics.bootstrap import basic_ends, normal_ends, percentile_ends
from formula_repl.runtime.builtins.converters import NoEffect, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Call, Name
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Floats, Ints, Vector
from formula_repl.values.environment import LazyDots

_LONGEST_NAME = 100


@builtin("anova.merMod")
def anova(
    context: Context,
    object: Lme4Fit,
    dots: LazyDots,
    *,
    refit: bool = True,
    model_names: Strings | None = None,
    test: NoEffect[Literal["Chisq", "LRT"]] = "Chisq",
) -> AnovaTable:
    """Each fixed term after those before it; or likelihood-ratio tests of fits, refitted by ML."""
    if not list(dots):
        estimates = object.estimates._replace(covariance=object.conditional_covariance)
        return sequential_table(estimates, object.terms.labels, object.sigma**2)
    names, fits = named_fits(context, object, dots)
    if model_names is not None and len(model_names) != len(fits):
        raise RxError("'model.names' needs a name for each model")
    if refit and any(is_restricted(fit) for fit in fits):
        context.call("message", "refitting model(s) with ML (instead of REML)")
        fits = [by_maximum_likelihood(fit) for fit in fits]
    advise_on_likelihoods(fits)
    given = dict(object.call.args)
    preamble = [
        f"{name.title()}: {deparse(given[name])}" for name in ("data", "subset") if name in given
    ]
    return comparison_table([*zip(model_names or names, fits, strict=True)], preamble)


def named_fits(
    context: Context, first: HasLikelihood, others: LazyDots
) -> tuple[list[str], list[HasLikelihood]]:
    """The fits to compare, and the code that gave each."""
    fits = [first, *(fit_from(context, p.force(), HasLikelihood, name) for name, p in others)]
    require_same_response(fits)
    code = [context.code_of("object"), *(promise.node for _, promise in others)]
    names = [deparse(node) if isinstance(node, Name | Call) else "" for node in code]
    if len(set(names)) < len(names) or not all(0 < len(name) < _LONGEST_NAME for name in names):
        names = [f"MODEL{count + 1}" for count in range(len(fits))]
    return names, fits


@builtin("confint.merMod")
def confint(
    context: Context,
    object: Lme4Fit,
    parm: Vector | None = None,
    level: Level = 0.95,
    method: Literal["profile", "Wald", "boot"] = "profile",
    *,
    nsim: int = 500,
    boot_type: Literal["perc", "basic", "norm"] = "perc",
    quiet: bool = False,
    oldNames: bool | None = None,
    signames: bool = True,
) -> Vector:
    """Intervals for the standard deviations, correlations and coefficients of a mixed model.

    `parm = "beta_"` picks the coefficients, and "theta_" the rest.

    > m <- lmer(weight ~ Time + (1 | Chick), ChickWeight)
    > round(confint(m, "Time", quiet = TRUE), 2)
         2.5 % 97.5 %
    Time  8.38   9.07
    """
    names = parameter_names(object, numbered=signames if oldNames is None else oldNames)
    fixed_from = len(names) - len(object.optimum.beta)
    shorthand = {"beta_": np.arange(fixed_from, len(names)), "theta_": np.arange(fixed_from)}
    word = "".join(text_items(parm)) if parm is not None and parm.kind == "character" else ""
    places = shorthand[word] if word in shorthand else chosen_coefficients(names, parm)
    if method != "Wald" and not quiet:
        kind = "profile" if method == "profile" else "bootstrap"
        context.call("message", f"Computing {kind} confidence intervals ...")
    limits = parameter_limits(context, object, places, level, method, nsim, boot_type)
    return interval_matrix(limits[:, 0], limits[:, 1], [names[place] for place in places], level)


def parameter_limits(
    context: Context,
    fit: Lme4Fit,
    places: Ints,
    level: float,
    method: str,
    nsim: int = 500,
    boot_type: str = "perc",
) -> Floats:
    """A row for each of these places among `parameter_names`."""
    if method == "profile":
        with showing_progress("Profiling:"):
            return Profiles(fit, level).limits(places)
    values = parameter_values(fit)
    if method == "Wald":
        fixed = np.column_stack(CoefficientTable.of(fit.estimates, np.inf).limits(level))
        return np.vstack([np.full((len(values) - len(fixed), 2), np.nan), fixed])[places]
    draws = np.array([parameter_values(each) for each in bootstrap_fits(context, fit, nsim)])
    tails, limits = (1 + np.array([-level, level])) / 2, []
    for place in places:
        value, own = values[place], draws[:, place][np.isfinite(draws[:, place])]
        if boot_type == "norm":
            limits.append(normal_ends(value, own, tails))
        else:
            ends = (
                percentile_ends(own, tails)
                if boot_type == "perc"
                else basic_ends(value, own, tails)
            )
            limits.append(ends.values)
    return np.reshape(limits, (-1, 2))
