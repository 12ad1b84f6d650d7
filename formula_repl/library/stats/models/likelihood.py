"""Log-likelihoods and information criteria."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from formula_repl.errors import RxError, advise, warn
from formula_repl.library.arguments.fits import fit_from
from formula_repl.library.base.text.printing import style_with
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.inference.comparable import (
    data_mismatch,
    likelihood_mismatch,
)
from formula_repl.models.likelihood import Criterion, LogLikelihood
from formula_repl.models.protocol import HasLikelihood, Refits
from formula_repl.printing.style import Style
from formula_repl.runtime.builtins.converters import Numbers
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import label
from formula_repl.values.coerce import as_floats, as_vector, describe
from formula_repl.values.combine import make_unique
from formula_repl.values.core import NULL, Value, Vector, doubles, doubles_or_na, scalar, strings
from formula_repl.values.environment import LazyDots
from formula_repl.values.frame import Frame


@builtin("logLik", "logLik.glm", generic=True)
def log_lik(object: HasLikelihood) -> Vector:
    """The log-likelihood of a fit at its estimates, with the number of parameters.

    > logLik(lm(dist ~ speed, cars))
    'log Lik.' -206.5784 (df=3)
    """
    return object.log_likelihood.to_value()


@builtin("logLik.lm")
def log_lik_lm(context: Context, object: HasLikelihood, REML: bool = False) -> Vector:
    """The log-likelihood of a linear fit, or with `REML` its restricted one."""
    found = object.log_likelihood
    if REML:
        found = fit_from(context, context.value_of("object"), LinearFit).restricted_likelihood
    value = found.to_value()
    return value.with_attrs({"nall": scalar(object.nobs), **value.attrs})


@builtin("print.logLik")
def print_log_lik(context: Context, x: Numbers, digits: int | None = None) -> Invisible:
    """Show a log-likelihood and its degrees of freedom."""
    context.write_lines([f"'log Lik.' {_likelihood_text(x, style_with(context, digits))}"])
    return Invisible(x)


def _likelihood_text(x: Vector, style: Style) -> str:
    df = " ".join(style.numbers(as_floats(as_vector(x.attrs.get("df", NULL))).tolist()))
    return f"{', '.join(style.numbers(x.items()))} (df={df})"


@builtin("str.logLik")
def str_log_lik(context: Context, object: Numbers) -> None:
    """Show a log-likelihood on one line."""
    style = context.style.for_statistics()
    context.write_lines([f"Class 'logLik' : {_likelihood_text(object, style)}"])


@builtin("AIC", generic=True)
def aic(context: Context, object: Value, dots: LazyDots, *, k: float = 2) -> Vector | Frame:
    """Akaike's criterion: minus twice the log-likelihood, plus `k` for each parameter.

    > AIC(lm(dist ~ speed, cars))
    [1] 419.1569
    """
    return criteria(context, object, dots, "AIC", lambda one: one.penalised(k))


@builtin("BIC", generic=True)
def bic(context: Context, object: Value, dots: LazyDots) -> Vector | Frame:
    """Schwarz's criterion: like `AIC`, with log(n) for each parameter.

    > BIC(lm(dist ~ speed, cars))
    [1] 424.8929
    """
    return criteria(context, object, dots, "BIC", lambda one: one.penalised(np.log(one.nobs)))


def criteria(
    context: Context,
    first: Value,
    others: LazyDots,
    name: str,
    score: Callable[[LogLikelihood], float],
) -> Vector | Frame:
    """One fit's criterion, or a table of several fits'."""
    fits = [first, *(promise.force() for _, promise in others)]
    likelihoods = [_likelihood_of(context, fit) for fit in fits]
    values = doubles_or_na(np.array([*map(score, likelihoods)]))
    if len(fits) == 1:
        return values
    code = [context.code_of("object") or first.to_syntax(), *(p.node for _, p in others)]
    names = make_unique([label(node) for node in code])
    if len({one.nobs for one in likelihoods}) > 1:
        warn("models are not all fitted to the same number of observations")
    else:
        _advise_if_incomparable(context.name, dict(zip(names, fits, strict=True)))
    columns = {"df": doubles(one.df for one in likelihoods), name: values}
    return Frame.of(columns, strings(names))


def _advise_if_incomparable(criterion: str, values: dict[str, Value]) -> None:
    found = {name: HasLikelihood.behind(v) for name, v in values.items()}
    fits = {name: fit for name, fit in found.items() if fit}
    for one, other in pairwise(fits):
        mismatch = data_mismatch(fits[one], fits[other])
        if reason := mismatch.reason if mismatch else likelihood_mismatch(fits[one], fits[other]):
            advise(f"{criterion} cannot rank '{one}' against '{other}': {reason}")
            return


def _likelihood_of(context: Context, fit: Value) -> LogLikelihood:
    """Through `logLik`, so that a class with its own method has an AIC too."""
    if not fit.classes or fit.inherits("data.frame"):
        raise RxError(f"{context.name}() needs fitted models, not {describe(fit)}")
    found = fit if fit.inherits("logLik") else context.call("logLik", fit)
    parts = found, found.attrs.get("df", NULL), found.attrs.get("nobs", scalar(math.nan))
    if any(len(part) != 1 for part in parts):
        raise RxError("a log-likelihood must be one number, with its df as an attribute")
    return LogLikelihood(*(as_floats(as_vector(part)).item() for part in parts))


@builtin("extractAIC", generic=True)
def extract_aic(fit: Refits, scale: float = 0, k: float = 2) -> Vector:
    """The number of coefficients, and the criterion that `step` uses.

    For a linear fit it differs from `AIC` by a constant, and with a `scale` it is Mallows' Cp.

    > extractAIC(lm(dist ~ speed, cars))
    [1]   2.000 275.263
    """
    return doubles_or_na(np.array(fit.criterion(Criterion(k, scale))))
