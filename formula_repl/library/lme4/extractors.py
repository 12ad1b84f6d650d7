"""Reading the parts of lme4's fits."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError, listing, warn
from formula_repl.formula.terms import sum_of
from formula_repl.models.families.mixed.as_values import group_counts
from formula_repl.models.families.mixed.bars import MixedFormula
from formula_repl.models.families.mixed.fit import SINGULAR, MixedFit
from formula_repl.models.families.mixed.lme4_fit import Lme4Fit
from formula_repl.models.families.mixed.lmer import LmerFit
from formula_repl.models.families.mixed.prediction import cooks_distances, leverages
from formula_repl.models.family_values import family_record
from formula_repl.models.likelihood import LogLikelihood
from formula_repl.models.regression import ResidualType
from formula_repl.numerics.solver.families import NegativeBinomial
from formula_repl.runtime.builtins.converters import Dots, NoEffect, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Floats, Value, Vector, doubles, integers, na_vector
from formula_repl.values.language import Formula
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import Matrix, matrix
from formula_repl.values.record import Part, Wrappable, wrap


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


@builtin("formula.merMod")
def formula(x: Lme4Fit, fixed_only: bool = False, random_only: bool = False) -> Formula:
    """The whole formula, or its fixed or its random part."""
    parts = MixedFormula.of(x.formula)
    if fixed_only and random_only:
        raise RxError("can't specify 'only fixed' and 'only random' terms")
    if random_only:
        return parts.whole._replace(right=sum_of(bar.node for bar in parts.bars))
    return parts.whole._replace(right=parts.fixed) if fixed_only else x.formula


@builtin("model.matrix.merMod")
def model_matrix(object: Lme4Fit, type: Literal["fixed", "random"] = "fixed") -> Vector:
    """The fixed columns that could be estimated, or the random ones."""
    if type == "random":
        return _random_columns(object)
    design = object.matrices
    value = matrix(design.x.T, object.frame.row_labels, design.names)
    value = value.with_attr("assign", integers(design.column_terms + 1))
    return value.with_attr("contrasts", wrap(object.recipe.contrasts or None))


@builtin("getME", generic=True)
def get_part(object: Lme4Fit, name: Strings) -> Wrappable:
    """A part of a mixed model by lme4's name for it, such as "theta", "X", "Z" or "b".

    > names(getME(lmer(weight ~ Time + (1 | Chick), ChickWeight), "theta"))
    [1] "Chick.(Intercept)"
    """
    parts = _parts(object)
    if unknown := [each for each in name if each not in parts]:
        raise RxError(
            f"getME() does not provide {listing(unknown)}", hint=f"It has {listing(parts, 40)}."
        )
    found = {each: part() if callable(part := parts[each]) else part for each in name}
    return found[name[0]] if len(name) == 1 else found


def _parts(fit: Lme4Fit) -> dict[str, Part]:
    design, own = fit.matrices, fit.parts()
    effects = np.concatenate([each.T.ravel() for each in fit.optimum.effects])
    sizes = [each.size for each in fit.optimum.effects]
    return {
        **{name: own[name] for name in ("beta", "flist", "cnms")},
        "theta": fit.theta,
        "fixef": fit.fixed_effects,
        "X": lambda: model_matrix(fit),
        "Z": lambda: _random_columns(fit),
        "Zt": lambda: Matrix.from_value(_random_columns(fit)).numbers.T,
        "Lambda": lambda: _relative_factor(fit),
        "Lambdat": lambda: _relative_factor(fit).T,
        "y": fit.response,
        "mu": lambda: fit.fitted,
        "b": effects[:, None],
        "u": lambda: np.concatenate(
            [
                (np.linalg.pinv(t) @ b).T.ravel()
                for t, b in zip(fit.relative_factors, fit.optimum.effects, strict=True)
            ]
        ),
        "Gp": np.cumsum([0, *sizes]),
        "sigma": fit.sigma,
        "offset": design.offset,
        "N": fit.frame.nrow,
        "n": fit.frame.nrow,
        "p": len(design.kept),
        "q": len(effects),
        "k": len(design.random),
        "m": len(fit.theta),
        "l_i": integers([*design.level_counts.values()], [*design.level_counts]),
        "n_rtrms": len(design.random),
        "n_rfacs": len(design.level_counts),
        "is_REML": fit.is_restricted,
        "REML": len(design.kept) if fit.is_restricted else 0,
        "glmer.nb.theta": fit.family.theta
        if isinstance(fit.family, NegativeBinomial)
        else na_vector("logical"),
    }


def _random_columns(fit: Lme4Fit) -> Vector:
    """Z, densely: term by term, and level by level within one."""
    rows, blocks, names = np.arange(fit.frame.nrow), [], []
    require_memory(len(rows) * sum(each.size for each in fit.optimum.effects), "a dense matrix Z")
    for part in fit.matrices.random:
        block = np.zeros((len(rows), len(part.groups.levels), len(part.names)))
        block[rows, part.groups.codes] = part.columns(fit.frame).T
        blocks.append(block.reshape(len(rows), -1))
        names += [level for level in part.groups.levels for _ in part.names]
    return matrix(np.hstack(blocks), fit.frame.row_labels, names)


def _relative_factor(fit: Lme4Fit) -> Floats:
    from scipy.linalg import block_diag

    require_memory(sum(each.size for each in fit.optimum.effects) ** 2, "a dense matrix Lambda")
    terms = zip(fit.matrices.random, fit.relative_factors, strict=True)
    return np.asarray(block_diag(*(np.kron(np.eye(len(p.groups.levels)), own) for p, own in terms)))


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
