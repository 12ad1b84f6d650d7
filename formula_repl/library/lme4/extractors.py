"""Reading the parts of lme4's fits."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.models.families.mixed.as_values import group_counts
from formula_repl.models.families.mixed.fit import SINGULAR, MixedFit
from formula_repl.models.families.mixed.lme4.fit import Lme4Fit
from formula_repl.models.families.mixed.lme4.lmer import LmerFit
from formula_repl.models.families.mixed.lme4.prediction import cooks_distances, leverages
from formula_repl.models.family_values import family_record
from formula_repl.models.likelihood import LogLikelihood
from formula_repl.models.regression import ResidualType
from formula_repl.runtime.builtins.converters import Dots, NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Value, Vector, doubles


@builtin("ngrps", generic=True)
def level_counts(object: MixedFit) -> Vector:
    """The number of levels of each grouping.

    > ngrps(lmer(weight ~ Time + (1 | Chick), ChickWeight))
    Chick
       50
    """
    return group_counts(object)


@builtin("isSingular")
def is_singular(x: MixedFit, tol: float = SINGULAR) -> bool:
    """Is a variance estimated as zero, or a correlation as ±1? The predictors' units do not matter.

    > isSingular(lmer(weight ~ Time + (1 | Chick), ChickWeight))
    [1] FALSE
    """
    return x.is_singular(tol)


@builtin("isREML")
def is_reml(x: MixedFit) -> bool:
    """Was the model fitted by restricted maximum likelihood?

    > isREML(lmer(weight ~ Time + (1 | Chick), ChickWeight))
    [1] TRUE
    """
    return x.is_restricted


@builtin("isLMM")
def is_linear(x: Lme4Fit) -> bool:
    """Is it a linear mixed model?

    > isLMM(lmer(weight ~ Time + (1 | Chick), ChickWeight))
    [1] TRUE
    """
    return x.has_residual_variance


@builtin("isGLMM")
def is_generalised(x: Lme4Fit) -> bool:
    """Is it a generalised linear mixed model?

    > isGLMM(lmer(weight ~ Time + (1 | Chick), ChickWeight))
    [1] FALSE
    """
    return not x.has_residual_variance


@builtin("REMLcrit")
def reml_criterion(object: LmerFit) -> float:
    """Minus twice the restricted log-likelihood.

    > REMLcrit(lmer(weight ~ Time + (1 | Chick), ChickWeight))
    [1] 5619.398
    """
    return object.deviance_by(is_reml=True)


@builtin("deviance.lmerMod")
def linear_deviance(object: LmerFit, REML: bool | None = None) -> float:
    """Minus twice the log-likelihood."""
    if REML is None and object.is_reml:
        warn(
            "deviance() is deprecated for REML fits; use REMLcrit for the REML criterion or"
            " deviance(.,REML=FALSE) for deviance calculated at the REML fit"
        )
    return object.deviance_by(object.is_reml if REML is None else REML)


@builtin("logLik.lmerMod")
def linear_log_likelihood(object: LmerFit, REML: bool | None = None) -> LogLikelihood:
    """The log-likelihood, restricted if the fit was, at the estimated variances."""
    deviance = object.deviance_by(object.is_reml if REML is None else REML)
    return object.log_likelihood._replace(value=-deviance / 2)


@builtin("residuals.merMod")
def residuals(object: Lme4Fit, type: ResidualType | None = None, scaled: bool = False) -> Vector:
    """By default, response residuals for a linear model and deviance residuals for the others."""
    if type == "partial":
        raise RxError("partial residuals are not provided for mixed models")
    values = object.residuals_of(
        type or ("response" if object.has_residual_variance else "deviance")
    )
    return object.frame.pad(object.by_row(values / object.sigma if scaled else values))


@builtin("weights.merMod")
def weights(object: Lme4Fit, type: Literal["prior", "working"] = "prior") -> Vector:
    """The weights that the fit was given, or those of its last step."""
    found = object.prior_weights if type == "prior" else object.working_weights
    return object.frame.pad(doubles(np.ones(object.frame.nrow) if found is None else found))


@builtin("hatvalues.merMod")
def hat_values(model: Lme4Fit) -> Vector:
    """Each row's leverage, through both the fixed and the random effects."""
    return model.frame.pad(model.by_row(leverages(model)))


@builtin("cooks.distance.merMod")
def cooks(model: Lme4Fit) -> Vector:
    """Each row's influence, with the variances held as they are."""
    return model.frame.pad(model.by_row(cooks_distances(model)))


@builtin("rstudent.merMod")
def studentised(model: Lme4Fit) -> Vector:
    """Each residual over its standard error."""
    hat, pearson = leverages(model), model.residuals_of("pearson")
    squares = model.residuals_of("deviance") ** 2 + hat * pearson**2 / (1 - hat)
    return model.frame.pad(model.by_row(np.copysign(np.sqrt(squares), pearson) / model.sigma))


@builtin("family.merMod")
def family(object: Lme4Fit) -> Value:
    """The distribution and link of the response."""
    return family_record(object.family)


@builtin("vcov.merMod")
def covariance(object: Lme4Fit, *, complete: NoEffect[bool] = True) -> Vector:
    """The covariances of the fixed effects. It is a plain matrix but for its print."""
    return object.estimates.covariance_value().with_class("dpoMatrix", "matrix", "array")


@builtin("as.matrix.dpoMatrix")
def plain_matrix(x: Vector) -> Vector:
    """The same numbers, with no class."""
    return x.without("class")


@builtin("print.dpoMatrix")
def print_covariance(context: Context, x: Vector, dots: Dots) -> Invisible:
    """Show a covariance matrix under its size, as the Matrix package does."""
    context.write_lines([f'{" x ".join(map(str, x.dim or ()))} Matrix of class "dpoMatrix"'])
    context.call_with("print", [(None, x.without("class")), *dots])
    return Invisible(x)
