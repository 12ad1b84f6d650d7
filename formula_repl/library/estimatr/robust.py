"""`lm_robust` and `iv_robust`."""

from dataclasses import replace
from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.new_rows import NewRows
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.arguments.new_data import NewData, predictors_as_newdata
from formula_repl.library.arguments.panels import (
    column_names,
    crossed_factors,
    solved_as_usual,
    summands,
    two_part_sides,
)
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.broom.glance import measures_row
from formula_repl.library.stats.models.confint import wald_intervals
from formula_repl.library.stats.models.model_setup import formula_of, frame_of, row_options
from formula_repl.models.families.panel.absorbed import Absorbed, exact_count
from formula_repl.models.families.panel.packages.estimatr import ErrorType, EstimatrFit, errors_of
from formula_repl.models.families.panel.specification import Specification
from formula_repl.models.inference.delta_method import prediction_errors
from formula_repl.numerics.distributions.tails import t_multiplier
from formula_repl.printing.models.instrumental import robust_lines
from formula_repl.printing.values.any_value import plain_lines
from formula_repl.runtime.builtins.converters import NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.syntax.nodes import Node
from formula_repl.values.core import NULL, Value, Vector, doubles_or_na, strings
from formula_repl.values.environment import Promise
from formula_repl.values.frame import Frame
from formula_repl.values.language import Formula, is_formula
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Record, Wrappable


@builtin("lm_robust", "iv_robust", snake_case=True)
def robust_fit(
    context: Context,
    formula: Value,
    data: Value | None = None,
    weights: Promise | None = None,
    subset: Promise | None = None,
    clusters: Promise | None = None,
    fixed_effects: Promise | None = None,
    se_type: ErrorType | None = None,
    ci: bool = True,
    alpha: Level = 0.05,
    *,
    diagnostics: bool = False,
    return_vcov: NoEffect[bool] = True,
    try_cholesky: NoEffect[bool] = False,
) -> EstimatrFit:
    """Least squares, or `y ~ regressors | instruments`, with HC2 errors or with clusters CR2.

    `se_type` may also be HC0, HC1, HC3, classical, CR0, stata or none.

    > lm_robust(mpg ~ wt, mtcars, clusters = carb)$df
    (Intercept)          wt
       2.217945    2.150747
    """
    whole = formula_of(formula, context.env)
    sides = two_part_sides(whole, data)
    if (sides.instruments is None) != (context.name == "lm_robust"):
        hint = "iv_robust() takes y ~ x | z, and lm_robust() takes fixed_effects = ~g."
        raise RxError(f"the formula's parts do not suit {context.name}()", hint=hint)
    scope = data_mask(data, whole.env)

    def given(argument: Promise | None) -> tuple[Node, Value] | None:
        value = NULL if argument is None else context.evaluate(argument.node, scope)
        return None if argument is None or value is NULL else (argument.node, value)

    if effects := given(fixed_effects):
        terms = (
            summands(Formula.from_value(effects[1]).right)
            if is_formula(effects[1])
            else [effects[0]]
        )
        sides = sides._replace(effects=tuple(map(crossed_factors, terms)))
    if (found := given(clusters)) and is_formula(found[1]):
        hint = "Leave out the ~, as in clusters = firm."
        raise RxError("'clusters' must be a variable, not a formula", found[0].span, hint=hint)
    groups = [Absorbed.of(found[0])] if found else []
    specification = Specification(sides, [each.factors[0] for each in groups], column_names(data))
    options = row_options(context, subset, weights)
    frame = frame_of(context, specification.terms, data, options)
    solved = solved_as_usual(context, specification, frame, exact_count)
    errors = errors_of(
        se_type, solved.stage, groups[0].effect(solved.frame.coded) if groups else None
    )
    return EstimatrFit(context.matched_call(), *solved, errors, alpha, ci, diagnostics)


@builtin("print.lm_robust", "print.iv_robust")
def print_robust(context: Context, x: EstimatrFit, digits: int | None = None) -> Invisible:
    """Show each coefficient with its test and interval."""
    context.write_lines(plain_lines(x.wide_table, style_with(context, digits)))
    return Invisible(context.value_of("x"))


@builtin("summary.lm_robust", "summary.iv_robust")
def summary_robust(object: EstimatrFit) -> Record:
    """The table of coefficients, with R squared and a robust F test."""
    return object.summary()


@builtin("print.summary.lm_robust", "print.summary.iv_robust")
def print_summary_robust(context: Context, x: EstimatrFit, digits: int | None = None) -> Invisible:
    """Show the summary of a fit with robust standard errors."""
    context.write_lines(robust_lines(x, style_with(context, digits, for_statistics=True)))
    return Invisible(context.value_of("x"))


@builtin("confint.lm_robust", "confint.iv_robust")
def confint_robust(
    object: EstimatrFit, parm: Vector | None = None, level: Level | None = None
) -> Vector:
    """Confidence intervals, by default at the level that the fit was given."""
    return wald_intervals(object.estimates, parm, level or 1 - object.alpha, object.table.df)


@builtin("tidy.lm_robust", "tidy.iv_robust")
def tidy_robust(x: EstimatrFit, conf_int: bool = True, conf_level: Level | None = None) -> Frame:
    """A data frame with a row for each coefficient."""
    fit, names = x if conf_level is None else replace(x, alpha=1 - conf_level), x.estimates.names
    columns = {n: doubles_or_na(c) for n, c in fit.columns.items() if conf_int or "conf" not in n}
    return Frame.of(
        {"term": strings(names), **columns, "outcome": strings([x.response_label] * len(names))}
    )


@builtin("glance.lm_robust", "glance.iv_robust")
def glance_robust(x: EstimatrFit) -> Frame:
    """A data frame of one row, with the measures of the fit."""
    row = measures_row(x.measures())
    return Frame.of(dict(row.items()), None if x.instruments is None else strings(["value"]))


@builtin("predict.lm_robust", prepare=predictors_as_newdata)
def predict_robust(
    context: Context,
    object: EstimatrFit,
    newdata: NewData | None = None,
    se_fit: bool = False,
    interval: Literal["none", "confidence", "prediction"] = "none",
    alpha: Level = 0.05,
) -> Wrappable:
    """Predict from a fit, with robust standard errors or intervals."""
    rows = NewRows(object.frame, newdata, context.evaluator.evaluate)
    values = object.predict(rows, "response")
    if not se_fit and interval == "none":
        return doubles_or_na(values, rows.labels)
    if object.absorbed:
        raise RxError("predictions have no standard errors here, since the fixed effects have none")
    errors, fit = prediction_errors(object, rows, "response"), doubles_or_na(values, rows.labels)
    if interval != "none":
        spread = np.hypot(errors, object.sigma) if interval == "prediction" else errors
        reach = t_multiplier(1 - alpha, object.df_residual) * spread
        fit = matrix(
            np.column_stack([values, values - reach, values + reach]), None, ["fit", "lwr", "upr"]
        )
    return {"fit": fit, **({"se.fit": doubles_or_na(errors, rows.labels)} if se_fit else {})}
