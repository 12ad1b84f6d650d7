"""Nonlinear least squares."""

from functools import partial
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.formula.checks import check_frame
from formula_repl.formula.frame import RowOptions
from formula_repl.formula.new_rows import NewRows
from formula_repl.formula.terms import formula_text
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.arguments.drawn_data import draws_data
from formula_repl.library.arguments.fits import fit_from
from formula_repl.library.arguments.new_data import NewData, predictors_as_newdata
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.stats.models.confint import chosen_coefficients, profile_table
from formula_repl.library.stats.models.extractors import measure_of, padded_part
from formula_repl.library.stats.models.lm import statistics_style
from formula_repl.library.stats.models.model_setup import row_options
from formula_repl.library.stats.tests.htest import numeric_sample
from formula_repl.models.families.linear.fit import numeric_response
from formula_repl.models.families.nonlinear.curve import Curve, curve_and_frame
from formula_repl.models.families.nonlinear.fit import NonlinearFit, NonlinearSummary
from formula_repl.models.families.nonlinear.fitting import fit_nonlinear, fit_partly_linear
from formula_repl.models.families.nonlinear.profile import profile_limits
from formula_repl.models.families.nonlinear.self_starting import CURVES
from formula_repl.models.inference.anova_table import AnovaTable, drops, f_tests, numbered_models
from formula_repl.models.inference.comparable import require_same_response
from formula_repl.models.protocol import Model
from formula_repl.numerics.optimisation.gauss_newton import Control
from formula_repl.printing.models.nonlinear import fit_lines, summary_lines, trace_line
from formula_repl.runtime.builtins.converters import Dots, NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.syntax.nodes import Call, Name, call, head_of
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Floats, Value, Vector, doubles, doubles_or_na, scalar
from formula_repl.values.environment import Promise
from formula_repl.values.language import Formula

_DEFAULTS = Control()


@builtin("nls")
@draws_data(times=2, uses=2)
def nls(
    context: Context,
    formula: Formula,
    data: Value | None = None,
    start: Vector | None = None,
    control: Vector | None = None,
    algorithm: Literal["default", "plinear", "port"] = "default",
    trace: bool = False,
    *,
    model: NoEffect[bool] = False,
    lower: Vector | None = None,
    upper: Vector | None = None,
    subset: Promise | None = None,
    weights: Promise | None = None,
    na_action: Value | None = None,
) -> NonlinearFit:
    """Fit a curve whose parameters are named, with their first guesses, in `start`.

    A curve such as SSlogis() needs no `start`. The "port" algorithm keeps within `lower` and
    `upper`. For "plinear", the right side gives columns, and their multiples need no guesses.
    Derivatives are numerical, so a poorly determined parameter may differ from R's in late digits.

    > round(coef(nls(dist ~ a * speed^b, cars, start = list(a = 1, b = 1))), 2)
       a    b
    0.59 1.55
    """
    options = row_options(context, subset, weights, None, na_action)
    start = start or _own_start(context, formula, data, options)
    if not (names := start.names) or "" in names:
        raise RxError("nls() needs starting values, as in start = list(a = 1)")
    guesses = [numeric_sample(start.element(place), "'start'") for place in range(len(start))]
    sizes = {name: len(guess) for name, guess in zip(names, guesses, strict=True)}
    if len(sizes) < len(names) or 0 in sizes.values():
        raise RxError("'start' must name each parameter once, with its value")
    if (lower or upper) and algorithm != "port":
        raise RxError("'lower' and 'upper' need algorithm = \"port\"")
    curve, rows = _curve_and_rows(context, formula, sizes, data, options)
    first, tracer = np.concatenate(guesses), partial(_trace, context) if trace else None
    call, stopping = context.matched_call(), _control(context, control)
    if algorithm == "plinear":
        return fit_partly_linear(call, rows, curve, first, stopping, tracer)
    bounds = _bounds(context, curve.names, first, lower, upper) if algorithm == "port" else None
    return fit_nonlinear(call, rows, curve, first, stopping, bounds, tracer)


@builtin("getInitial")
def get_initial(context: Context, object: Formula, data: Vector | None = None) -> Vector:
    """The starting values that a self-starting curve finds.

    > round(getInitial(rate ~ SSmicmen(conc, Vm, K), Puromycin), 2)
        Vm      K
    190.81   0.06
    """
    return _own_start(context, object, data, row_options(context, None))


def _own_start(
    context: Context, formula: Formula, data: Value | None, options: RowOptions
) -> Vector:
    right = formula.right
    if not isinstance(right, Call) or not (own := CURVES.get(right.head.rpartition(":")[2])):
        raise RxError("nls() needs starting values, as in start = list(a = 1)")
    roles, named = [*own.inputs, *own.parameters], {n: node for n, node in right.args if n}
    unnamed = [node for name, node in right.args if not name]
    given = named | dict(zip((role for role in roles if role not in named), unnamed, strict=False))
    names = [node.name for role in own.parameters if isinstance(node := given.get(role), Name)]
    if given.keys() != set(roles) or len(set(names)) < len(own.parameters):
        raise RxError(
            f"{right.head}() needs its input, and a name for each of {listing(own.parameters)}"
        )
    # As a list, the right side gives each input on the rows that are used.
    listed = formula._replace(right=call("list", *(given[role] for role in roles)))
    curve, rows = _curve_and_rows(context, listed, dict.fromkeys(names, 1), data, options)
    parts = as_vector(curve.evaluator(rows)(np.zeros(len(names)))).data[: len(own.inputs)]
    inputs = [np.resize(numeric_sample(part, "the curve's input"), rows.nrow) for part in parts]
    return doubles(own.initial(inputs, numeric_response(rows.frame), rows.frame.weights), names)


def _curve_and_rows(
    context: Context,
    formula: Formula,
    sizes: dict[str, int],
    data: Value | None,
    options: RowOptions,
) -> tuple[Curve, NewRows]:
    scope, evaluate = data_mask(data, formula.env), context.evaluator.evaluate
    row_names = None if data is None else data.attr("row.names")
    curve, frame = curve_and_frame(formula, sizes, scope, evaluate, options, row_names)
    check_frame(frame)
    return curve, NewRows(frame, None, evaluate)


def _bounds(
    context: Context, names: list[str], start: Floats, lower: Vector | None, upper: Vector | None
) -> Floats:
    """Limits that are named go by their names, where R would go by their order alone."""
    bounds = np.array([[-np.inf], [np.inf]]).repeat(len(names), axis=1)
    for row, given in zip(bounds, (lower, upper), strict=True):
        if given is None:
            continue
        flat = as_vector(context.call("unlist", given))
        limits = numeric_sample(flat, "each bound")
        if flat.names and set(flat.names) <= set(names):
            row[[names.index(name) for name in flat.names]] = limits
        elif len(limits) in (1, len(names)):
            row[:] = limits
        else:
            raise RxError(
                f"'lower' and 'upper' need one limit, or one for each of {listing(names)}"
            )
    if not ((bounds[0] <= start) & (start <= bounds[1]) & (bounds[0] < bounds[1])).all():
        raise RxError("each starting value must lie within its bounds, which must differ")
    return bounds


def _trace(context: Context, deviance: float, offset: float, parameters: Floats) -> None:
    context.write_lines([trace_line(deviance, offset, parameters, context.style)])


@builtin("nls.control")
def nls_control(
    maxiter: int = _DEFAULTS.maxiter,
    tol: float = _DEFAULTS.tol,
    minFactor: float = _DEFAULTS.min_factor,
    printEval: bool = False,
    warnOnly: bool = False,
    scaleOffset: float = 0.0,
    nDcentral: bool = False,
) -> dict[str, float]:
    """Settings for `nls`. With `warnOnly`, a fit that stops short is returned, with a warning.

    > nls.control(maxiter = 200)$maxiter
    [1] 200
    """
    if min(maxiter, tol, minFactor) <= 0:
        raise RxError("'maxiter', 'tol' and 'minFactor' must be positive")
    return {
        "maxiter": float(maxiter),
        "tol": tol,
        "minFactor": minFactor,
        "printEval": printEval,
        "warnOnly": warnOnly,
        "scaleOffset": scaleOffset,
        "nDcentral": nDcentral,
    }


@builtin("print.nls")
def print_nls(context: Context, x: NonlinearFit, digits: int | None = None) -> Invisible:
    """Show a nonlinear fit."""
    context.write_lines(fit_lines(x, style_with(context, digits, for_statistics=True)))
    return Invisible(context.value_of("x"))


@builtin("summary.nls")
def summarise_nls(object: NonlinearFit, correlation: bool = False) -> NonlinearSummary:
    """The parameters with their approximate standard errors."""
    return NonlinearSummary(object, correlation)


@builtin("print.summary.nls")
def print_summary_nls(
    context: Context,
    x: NonlinearSummary,
    digits: int | None = None,
    *,
    signif_stars: bool | None = None,
) -> Invisible:
    """Show the summary of a nonlinear fit."""
    context.write_lines(summary_lines(x, statistics_style(context, digits, signif_stars)))
    return Invisible(context.value_of("x"))


@builtin("predict.nls", prepare=predictors_as_newdata)
def predict_nls(context: Context, object: NonlinearFit, newdata: NewData | None = None) -> Vector:
    """The fitted curve, at new data if there are any."""
    rows = NewRows(object.frame, newdata, context.evaluator.evaluate)
    values = object.fitted if newdata is None else object.predict(rows, "response")
    result = rows.pad(doubles_or_na(values))
    if newdata is None or head_of(object.curve.code) not in CURVES or object.curve.multiples:
        return result
    own = object.curve.evaluator(rows)(object.solution.parameters)
    return result.with_attr("gradient", own.attr("gradient") if len(own) == len(result) else None)


@builtin("residuals.nls")
def residuals_nls(
    context: Context, object: NonlinearFit, type: Literal["response", "pearson"] = "response"
) -> Value:
    """The response less the curve. Pearson's are weighted, and over their standard deviation."""
    if type == "response":
        return padded_part(context.value_of("object"), "residuals")
    scaled = object.frame.pad(doubles(object.solution.residuals / object.sigma))
    return scaled.with_attr("label", scalar("Standardized residuals"))


@builtin("confint.nls")
def confint_nls(
    context: Context, object: NonlinearFit, parm: Vector | None = None, level: Level = 0.95
) -> Vector:
    """Profile intervals for the parameters of a nonlinear fit."""
    names = object.curve.names
    limits = {
        names[place]: profile_limits(object, place, level, context.evaluator.evaluate)
        for place in chosen_coefficients(names, parm).tolist()
    }
    return profile_table(limits, level, percent="%")


@builtin("anova.nls")
def anova_nls(context: Context, object: NonlinearFit, dots: Dots) -> AnovaTable:
    """The F test of each nonlinear fit, or linear one, against the one before it."""
    if not dots:
        raise RxError("anova() of a fit from nls() needs a second fit to compare it with")
    fits = [object, *(fit_from(context, value, Model, name) for name, value in dots)]
    require_same_response(fits)
    df = np.array([fit.df_residual for fit in fits], dtype=float)
    sums = np.array([measure_of(fit, "deviance", "anova") for fit in fits])
    larger = np.arange(len(fits)) - (drops(df) < 0)
    ratios, p_values = f_tests(drops(sums), drops(df), (sums / df)[larger], df[larger])
    columns = {"Res.Df": df, "Res.Sum Sq": sums, "Df": drops(df), "Sum Sq": drops(sums)}
    models = numbered_models([formula_text(fit.formula) for fit in fits])
    tests = {"F value": ratios, "Pr(>F)": p_values}
    return AnovaTable(["Analysis of Variance Table\n", models], None, columns | tests)


def _control(context: Context, control: Vector | None) -> Control:
    if control is None:
        return _DEFAULTS
    settings = context.call("unlist", context.call("do.call", "nls.control", control))
    maxiter, tol, min_factor, _, warn_only, scale_offset, is_central = as_vector(settings).items()
    if is_central:
        raise RxError("nls() takes forward differences only, so 'nDcentral' must be FALSE")
    return Control(int(maxiter), tol, min_factor, bool(warn_only), scale_offset)
