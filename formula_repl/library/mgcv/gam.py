"""Fitting a generalized additive model, and its summaries and tests."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.formula.checks import refuse_random_effects
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.arguments.drawn_data import draws_data
from formula_repl.library.arguments.fits import fit_from
from formula_repl.library.broom.tidy import coefficient_columns, tibble_of
from formula_repl.library.mgcv.smooth_terms import additive_terms
from formula_repl.library.stats.models.confint import wald_intervals
from formula_repl.library.stats.models.families import family_of
from formula_repl.library.stats.models.lm import statistics_style
from formula_repl.library.stats.models.model_setup import (
    columns_of,
    contrast_choice,
    formula_of,
    frame_of,
    row_options,
)
from formula_repl.models.families.additive.fit import AdditiveFit
from formula_repl.models.families.additive.fitting import Options, fit_additive
from formula_repl.models.families.additive.model import ResidualType
from formula_repl.models.families.additive.summary import AdditiveSummary, comparison
from formula_repl.models.family_values import family_record
from formula_repl.models.inference.anova_table import AnovaTable
from formula_repl.numerics.additive.smoothness import Criterion
from formula_repl.numerics.solver.families import Family, NegativeBinomial
from formula_repl.numerics.solver.links import LINKS
from formula_repl.printing.models.additive import additive_lines, anova_lines, summary_lines
from formula_repl.runtime.builtins.converters import Dots, Doubles, choose, converter_for
from formula_repl.runtime.builtins.declaration import Builtin, Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.core import Floats, Value, Vector, doubles
from formula_repl.values.environment import Promise
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.matrix import Matrix
from formula_repl.values.record import Record, wrap


@builtin("gam", "bam")
@draws_data(times=3, uses=1)
def gam(
    context: Context,
    formula: Value,
    family: Value | None = None,
    data: Value | None = None,
    weights: Promise | None = None,
    subset: Promise | None = None,
    na_action: Value | None = None,
    offset: Promise | None = None,
    method: Literal["GCV.Cp", "REML", "ML", "fREML"] | None = None,
    *,
    scale: float = 0,
    select: bool = False,
    knots: Vector | None = None,
    sp: Doubles | None = None,
    gamma: float = 1,
) -> AdditiveFit:
    """Fit a generalized additive model, in which the data choose the shape of each curve `s(x)`.

    `s` takes `k`, the size of its basis, `by`, `fx`, `sp`, and `bs`: "tp", "ts", "cr", "cs", "cc"
    for a cycle or "re" for random effects. `te` and `ti` give surfaces over variables in
    different units. `bam` is the same fit, with REML as its default.

    > round(sum(gam(mpg ~ s(wt), data = mtcars)$edf), 2)
    [1] 3.14
    """
    if family is not None and is_frame(family):
        raise RxError("the second argument of gam() is the family", hint="Write data = before it.")
    if gamma <= 0:
        raise RxError("'gamma' must be positive")
    chosen, estimates_theta = _family(context, family)
    terms, smooths = additive_terms(context, formula_of(formula, context.env), columns_of(data))
    refuse_random_effects(terms)
    frame = frame_of(context, terms, data, row_options(context, subset, weights, offset, na_action))
    known = scale if scale > 0 else chosen.dispersion if scale == 0 else None
    method = method or ("REML" if context.name == "bam" else "GCV.Cp")
    if method == "GCV.Cp" and not estimates_theta:
        criterion = Criterion("GCV" if known is None else "UBRE", known, gamma)
    else:
        # As in mgcv, a likelihood whose scale is fixed keeps it.
        criterion = Criterion("ML" if method == "ML" else "REML", chosen.dispersion or known, gamma)
    variables = [name for smooth in smooths for name in smooth.variables]
    options = Options(criterion, sp, _knots(context, knots, variables), select, estimates_theta)
    coding = contrast_choice(context, frame, None)
    return fit_additive(context.matched_call(), frame, coding, smooths, chosen, options)


def _family(context: Context, given: Value | None) -> tuple[Family, bool]:
    """Also whether it is a negative binomial whose theta is still to be found."""
    if isinstance(given, Vector) and given.kind == "character" and given.items() == ["nb"]:
        given = context.call("nb")
    if isinstance(given, Builtin) and given.name == "nb":
        given = context.call(given)
    if given is None or not given.inherits("extended.family"):
        return family_of(context, given), False
    link = LINKS[choose("".join(text_items(member(given, "link"))), tuple(LINKS))]
    return NegativeBinomial(link, 1, is_dispersion_one=True), True


@builtin("nb", "negbin")
def nb(theta: float = 0, link: Literal["log", "sqrt", "identity"] = "log") -> Vector:
    """The negative binomial family, for `gam`, which estimates `theta` unless it is positive.

    > nb(2)$family
    [1] "Negative Binomial(2)"
    """
    if theta > 0:
        return family_record(NegativeBinomial(LINKS[link], theta, is_dispersion_one=True))
    return as_vector(wrap({"family": "negative binomial", "link": link})).with_class(
        "extended.family"
    )


def _knots(context: Context, given: Vector | None, variables: list[str]) -> dict[str, Floats]:
    if given is None:
        return {}
    if given.kind != "list" or not set(given.names or [""]) <= set(variables):
        raise RxError(f"'knots' must be a list whose names are among {listing(variables)}")
    numbers = [converter_for(Doubles)(own, context.env) for own in given.data]
    if not all(len(own) and np.isfinite(own).all() for own in numbers):
        raise RxError("'knots' must be finite numbers")
    return dict(zip(given.names or (), numbers, strict=True))


@builtin("print.gam")
def print_gam(context: Context, x: AdditiveFit) -> Invisible:
    """Show an additive fit, with the degrees of freedom that each smooth uses."""
    context.write_lines(additive_lines(x, context.style))
    return Invisible(context.value_of("x"))


@builtin("summary.gam")
def summary_gam(object: AdditiveFit) -> AdditiveSummary:
    """Test each parametric coefficient, and each smooth as a whole."""
    return AdditiveSummary(object)


@builtin("print.summary.gam", "print.anova.gam")
def print_summary_gam(
    context: Context,
    x: AdditiveSummary,
    digits: int | None = None,
    signif_stars: bool | None = None,
) -> Invisible:
    """Show the tests of an additive fit."""
    lines = summary_lines if x.r_class == "summary.gam" else anova_lines
    context.write_lines(lines(x, statistics_style(context, digits, signif_stars)))
    return Invisible(context.value_of("x"))


@builtin("anova.gam")
def anova_gam(
    context: Context,
    object: AdditiveFit,
    dots: Dots,
    *,
    test: Literal["F", "Chisq", "LRT"] | None = None,
) -> AdditiveSummary | AnovaTable:
    """Wald tests of one fit's terms, or an approximate analysis of deviance of several fits."""
    if not dots:
        return AdditiveSummary(object, "anova.gam")
    return comparison(
        [object, *(fit_from(context, v, AdditiveFit, name) for name, v in dots)], test
    )


@builtin("residuals.gam")
def residuals_gam(object: AdditiveFit, type: ResidualType = "deviance") -> Vector:
    """Deviance residuals, or those of another `type`."""
    return object.frame.pad(doubles(object.residuals_of(type)))


@builtin("vcov.gam")
def vcov_gam(
    object: AdditiveFit, *, freq: bool = False, unconditional: bool = False, complete: bool = True
) -> Vector:
    """The Bayesian covariances. `unconditional` allows for doubt about the smoothing parameters."""
    covariance = object.unconditional_covariance if unconditional else object.covariance
    covariance = object.posterior.frequentist * object.dispersion if freq else covariance
    estimates = object.estimates._replace(covariance=covariance + 0 * object.estimates.covariance)
    return (estimates if complete else estimates.without_aliased()).covariance_value()


@builtin("family.gam")
def family_gam(object: AdditiveFit) -> Record:
    """The family of an additive fit."""
    return object.family_value()


@builtin("confint.gam")
def confint_gam(object: AdditiveFit, parm: Vector | None = None, level: Level = 0.95) -> Vector:
    """Wald intervals, from the Bayesian covariances."""
    return wald_intervals(object.estimates, parm, level, object.scale_df)


@builtin("broom::tidy.gam")
def tidy_gam(
    context: Context,
    x: AdditiveFit,
    parametric: bool = False,
    conf_int: bool = False,
    conf_level: Level = 0.95,
    exponentiate: bool = False,
) -> Frame:
    """A row for each smooth, or with `parametric = TRUE` for each other coefficient."""
    if parametric:
        columns = coefficient_columns(context, x, conf_level if conf_int else None, exponentiate)
        return tibble_of({n: c.take(slice(len(x.recipe.names))) for n, c in columns.items()})
    numbers = Matrix.from_value(AdditiveSummary(x).smooth_table()).numbers.T
    tests = dict(zip(("edf", "ref.df", "statistic", "p.value"), numbers, strict=True))
    return tibble_of({"term": [smooth.label for smooth in x.smooths], **tests})
