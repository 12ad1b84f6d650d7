"""Nonlinear least squares."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.stats.tests.htest import data_name, numeric_sample
from formula_repl.models.families.nonlinear.fit import NonlinearFit
from formula_repl.numerics.gauss_newton import Control, gauss_newton
from formula_repl.printing.models.nonlinear import fit_lines, summary_lines
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.syntax.nodes import Node, variable_names
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Floats, Value, Vector, doubles, scalar
from formula_repl.values.environment import Environment, Promise
from formula_repl.values.language import Formula, Language
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Record, Wrappable

_DEFAULTS = Control()


@builtin("nls")
def nls(
    context: Context,
    formula: Formula,
    data: Vector | None = None,
    start: Vector | None = None,
    control: Vector | None = None,
    *,
    weights: Promise | None = None,
) -> Value:
    """Fit a curve whose parameters are named, with their first guesses, in `start`.

    Derivatives are numerical, so a poorly determined parameter may differ from R's in late digits.

    > round(coef(nls(dist ~ a * speed^b, cars, start = list(a = 1, b = 1))), 2)
       a    b
    0.59 1.55
    """
    if formula.response is None or start is None or not (names := start.names) or "" in names:
        raise RxError("nls() needs a response, and starting values as in start = list(a = 1)")
    guesses = numeric_sample(context.call("unlist", start), "'start'")
    if len(guesses) != len(names):
        raise RxError("each starting value must be one number")
    scope = data_mask(data, formula.env)
    response = _numbers(context, formula.response, scope)
    given = None if weights is None else _numbers(context, weights.node, scope)
    if given is not None and (len(given) != len(response) or (given <= 0).any()):
        raise RxError("there must be one positive weight for each row")
    used = ~np.isnan(response * (1 if given is None else given))
    for name in set(variable_names(formula.right)) - set(names):
        if isinstance(column := scope.get(name), Vector) and len(column) == len(used):
            used &= ~column.missing()
    if used.sum() <= len(names):
        raise RxError("there must be more complete rows than parameters")
    kept_weights = None if given is None else given[used]

    def fitted_at(parameters: Floats) -> Floats:
        curve = _curve(context, formula, scope, doubles(parameters, names))
        if len(curve) != len(used) or not np.isfinite(curve[used]).all():
            raise RxError("Missing value or an infinity produced when evaluating the model")
        return curve[used]

    roots = 1 if kept_weights is None else np.sqrt(kept_weights)
    solution = gauss_newton(
        lambda parameters: roots * (response[used] - fitted_at(parameters)),
        guesses,
        _control(context, control),
    )
    source, dropped = data_name(context, "data") or "parent.frame()", int((~used).sum())
    fitted = fitted_at(solution.parameters)
    fit = NonlinearFit(
        formula, source, names, response[used], fitted, kept_weights, solution, dropped
    )
    return _as_record(fit, Language(context.matched_call()))


@builtin("nls.control")
def nls_control(
    maxiter: int = _DEFAULTS.maxiter,
    tol: float = _DEFAULTS.tol,
    minFactor: float = _DEFAULTS.min_factor,
) -> dict[str, float]:
    """Settings for `nls`.

    > nls.control(maxiter = 200)$maxiter
    [1] 200
    """
    if min(maxiter, tol, minFactor) <= 0:
        raise RxError("'maxiter', 'tol' and 'minFactor' must be positive")
    return {"maxiter": float(maxiter), "tol": tol, "minFactor": minFactor}


@builtin("print.nls", "print.summary.nls")
def print_nls(context: Context, x: NonlinearFit, digits: int | None = None) -> Invisible:
    """Show a nonlinear fit, or its summary."""
    lines = summary_lines if context.value_of("x").inherits("summary.nls") else fit_lines
    context.write_lines(lines(x, style_with(context, digits, for_statistics=True)))
    return Invisible(context.value_of("x"))


@builtin("summary.nls")
def summarise_nls(object: NonlinearFit) -> Value:
    """The parameters with their approximate standard errors."""
    parts: dict[str, Wrappable] = {
        "formula": object.formula,
        "residuals": object.solution.residuals,
        "sigma": object.sigma,
        "df": np.array([len(object.names), object.df_residual]),
        "cov.unscaled": matrix(object.solution.unscaled_covariance, object.names, object.names),
        "coefficients": object.table,
        "parameters": object.table,
    }
    return Record(object, parts, ["summary.nls"])


@builtin("predict.nls")
def predict_nls(context: Context, object: NonlinearFit, newdata: Value | None = None) -> Floats:
    """The fitted curve, at new data if there are any."""
    if newdata is None:
        return object.fitted
    parameters = doubles(object.solution.parameters, object.names)
    return _curve(context, object.formula, data_mask(newdata, object.formula.env), parameters)


@builtin("vcov.nls")
def covariance(object: NonlinearFit) -> Vector:
    """The approximate covariances of the parameters."""
    return matrix(object.covariance, object.names, object.names)


@builtin("deviance.nls", "sigma.nls", "nobs.nls", "formula.nls")
def property_of(context: Context, object: NonlinearFit) -> Wrappable:
    """The residual sum of squares or standard error, the number of rows used, or the formula."""
    found: Wrappable = getattr(object, context.generic.removesuffix(".nls"))
    return found


@builtin("logLik.nls")
def log_likelihood(object: NonlinearFit) -> Value:
    """The log-likelihood under normal errors."""
    counts = {"df": scalar(len(object.names) + 1), "nobs": scalar(object.nobs)}
    return doubles([object.log_likelihood]).with_attrs(counts).with_class("logLik")


def _numbers(context: Context, code: Node, scope: Environment) -> Floats:
    return numeric_sample(context.evaluate(code, scope), "each side, and the weights,")


def _curve(context: Context, formula: Formula, scope: Environment, parameters: Vector) -> Floats:
    named = {name: parameters.element(i) for i, name in enumerate(parameters.names or ())}
    return _numbers(context, formula.right, Environment(scope, named))


def _control(context: Context, control: Vector | None) -> Control:
    if control is None:
        return _DEFAULTS
    settings = context.call("unlist", context.call("do.call", "nls.control", control))
    maxiter, tol, min_factor = as_vector(settings).items()
    return Control(int(maxiter), tol, min_factor)


def _as_record(fit: NonlinearFit, call: Language) -> Value:
    parts: dict[str, Wrappable] = {
        "coefficients": doubles(fit.solution.parameters, fit.names),
        "fitted.values": doubles(fit.fitted).with_attr("label", scalar("Fitted values")),
        "residuals": doubles(fit.response - fit.fitted).with_attr("label", scalar("Residuals")),
        "weights": fit.weights,
        "df.residual": fit.df_residual,
        "formula": fit.formula,
        "call": call,
    }
    return Record(fit, parts, ["nls"])
