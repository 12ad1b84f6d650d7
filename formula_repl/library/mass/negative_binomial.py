"""Regression for counts that vary more than Poisson ones."""

import math
from typing import Literal

from formula_repl.errors import RxError, warn
from formula_repl.formula.checks import refuse_random_effects
from formula_repl.library.arguments.fits import fit_from
from formula_repl.library.stats.models.families import with_link
from formula_repl.library.stats.models.glm import print_summary_glm, starting_values, stopping_rule
from formula_repl.library.stats.models.lm import summary_parts
from formula_repl.library.stats.models.model_setup import (
    contrast_choice,
    frame_of,
    row_options,
    terms_of,
)
from formula_repl.models.families.glm.anova import sequential_deviance
from formula_repl.models.families.glm.fit import Start, fit_glm
from formula_repl.models.families.glm.separation import advise_on_separation
from formula_repl.models.families.glm.summary import GlmSummary, summarise_glm
from formula_repl.models.families.negative_binomial.fit import (
    NegativeBinomialFit,
    with_estimated_theta,
)
from formula_repl.models.family_values import family_record
from formula_repl.models.inference.likelihood_ratio import nested_fits_table
from formula_repl.numerics.solver.families import POISSON, NegativeBinomial
from formula_repl.printing.models.glm import theta_lines
from formula_repl.runtime.builtins.converters import Dots, Doubles, NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Value, Vector
from formula_repl.values.environment import Promise
from formula_repl.values.extract import member
from formula_repl.values.record import Record, Wrappable


@builtin("negative.binomial")
def negative_binomial(theta: float, link: Promise | None = None) -> Record:
    """The family of counts whose variance is mu + mu^2 / theta, for a theta that is known.

    > MASS::negative.binomial(2)$variance(4)
    [1] 12
    """
    if not theta > 0:
        raise RxError("'theta' must be above zero")
    return family_record(with_link(NegativeBinomial(POISSON.link, theta), link))


@builtin("glm.nb")
def glm_nb(
    context: Context,
    formula: Value,
    data: Value | None = None,
    weights: Promise | None = None,
    subset: Promise | None = None,
    na_action: Value | None = None,
    start: Doubles | None = None,
    etastart: Promise | None = None,
    mustart: Promise | None = None,
    control: Vector | None = None,
    *,
    method: Literal["glm.fit"] = "glm.fit",
    model: NoEffect[bool] = True,
    x: bool = False,
    y: NoEffect[bool] = True,
    contrasts: Vector | None = None,
    offset: Promise | None = None,
    epsilon: float | None = None,
    maxit: int | None = None,
    trace: NoEffect[float] = 0,
    init_theta: NoEffect[float | None] = None,
    link: Promise | None = None,
) -> Record:
    """Fit a regression for counts whose variance is mu + mu^2 / theta, and estimate theta.

    If the counts vary no more than Poisson ones, theta is infinite and the fit is Poisson's.

    > round(MASS::glm.nb(breaks ~ wool + tension, warpbreaks)$theta, 3)
    [1] 9.944
    """
    family = with_link(NegativeBinomial(POISSON.link, math.inf, is_dispersion_one=True), link)
    stopping, _ = stopping_rule(context, control, epsilon=epsilon, maxit=maxit)
    stopping = stopping._replace(descends=True)
    terms = terms_of(context, formula, data)
    refuse_random_effects(terms)
    frame = frame_of(context, terms, data, row_options(context, subset, weights, offset, na_action))
    eta, means = (starting_values(context, code, frame, data) for code in (etastart, mustart))
    coding, call = (
        contrast_choice(context, frame, contrasts),
        context.call_with_dots("offset", "trace"),
    )
    poisson = fit_glm(call, frame, coding, family, stopping, Start(eta, start, means))
    fit = with_estimated_theta(poisson)
    fit.advise_on_aliases()
    advise_on_separation(poisson)
    record = fit.to_value()
    return record.with_part("x", fit.design.to_matrix(frame.row_labels)) if x else record


@builtin("family.negbin")
def family_negbin(object: NegativeBinomialFit) -> Record:
    """The negative binomial family at the estimated theta."""
    return object.family_value


@builtin("summary.negbin")
def summary_negbin(
    context: Context,
    object: NegativeBinomialFit,
    dispersion: float | None = None,
    correlation: bool = False,
) -> Record:
    """Test each coefficient with theta taken as known, and give theta's standard error."""
    summary = summarise_glm(object, dispersion, correlation).to_value()
    return summary.with_part("call", member(context.value_of("object"), "call"))


@builtin("print.summary.negbin")
def print_summary_negbin(
    context: Context,
    x: Record,
    digits: int | None = None,
    *,
    signif_stars: bool | None = None,
    show_residuals: bool = False,
) -> Invisible:
    """Show the summary of a negative binomial fit."""
    fit = fit_from(context, summary_parts(x, GlmSummary)[0].fit.to_value(), NegativeBinomialFit)
    print_summary_glm(context, x, digits, signif_stars=signif_stars, show_residuals=show_residuals)
    context.write_lines(theta_lines(fit.theta, fit.log_likelihood.value, context.style))
    return Invisible(x)


@builtin("anova.negbin")
def anova_negbin(
    context: Context,
    object: NegativeBinomialFit,
    dots: Dots,
    *,
    test: Literal["Chisq", "LRT"] = "Chisq",
) -> Wrappable:
    """Test the terms of one fit with theta held, or compare several, each with its own theta."""
    if not dots:
        warn("tests made without re-estimating 'theta'")
        return sequential_deviance(object, test, None)
    fits = [object, *(fit_from(context, value, NegativeBinomialFit, name) for name, value in dots)]
    return nested_fits_table("Negative Binomial Models", fits, _described, "   df", test)


def _described(fit: NegativeBinomialFit) -> dict[str, float]:
    twice = 2 * fit.log_likelihood.value
    return {"theta": fit.theta.value, "Resid. df": fit.df_residual, "   2 x log-lik.": twice}
