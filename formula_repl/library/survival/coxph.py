"""Fitting a Cox model, and its summaries, predictions and analyses of deviance."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.checks import refuse_random_effects
from formula_repl.formula.frame import ModelFrame, RowOptions
from formula_repl.formula.new_rows import NewRows
from formula_repl.library.arguments.drawn_data import draws_data
from formula_repl.library.arguments.fits import fit_from
from formula_repl.library.arguments.new_data import NewData, predictors_as_newdata
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.car.term_tests import AnovaType, marginal_tests
from formula_repl.library.stats.models.lm import statistics_style
from formula_repl.library.stats.models.model_setup import (
    columns_of,
    contrast_choice,
    formula_of,
    frame_of,
    row_options,
)
from formula_repl.models.families.survival.cox import CoxFit
from formula_repl.models.families.survival.fitting import fit_cox
from formula_repl.models.families.survival.sample import (
    Roles,
    follow_up_of,
    survival_terms,
    wants_robust_errors,
)
from formula_repl.models.families.survival.solving import CoxSettings
from formula_repl.models.families.survival.summaries import (
    CoxSummary,
    comparison,
    have_same_strata,
    sequential_anova,
)
from formula_repl.models.inference.anova_table import AnovaTable
from formula_repl.models.inference.comparable import require_same_response
from formula_repl.printing.models.cox import cox_lines, cox_summary_lines, null_lines
from formula_repl.runtime.builtins.converters import Dots, Doubles, NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Arg, Call, Node
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Value, Vector, doubles_or_na, scalar, strings
from formula_repl.values.environment import Promise
from formula_repl.values.extract import member
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Record, Wrappable
from formula_repl.values.subscripts import select_within

Ties = Literal["efron", "breslow", "exact"]
# More than R's 20, which can stop before a coefficient is seen to be infinite.
_MOST_STEPS = 100


def survival_frame(
    context: Context,
    formula: Value,
    data: Value | None,
    options: RowOptions,
    cluster: Promise | None = None,
) -> tuple[ModelFrame, Node | None, Roles]:
    """The frame, the code of its clusters, and its special columns."""
    written = formula_of(formula, context.env)
    terms, code, roles = survival_terms(
        written, columns_of(data), cluster.node if cluster else None
    )
    refuse_random_effects(terms)
    return frame_of(context, terms, data, options), code, roles


@builtin("coxph")
@draws_data(times=2, uses=2)
def coxph(
    context: Context,
    formula: Value,
    data: Value | None = None,
    weights: Promise | None = None,
    subset: Promise | None = None,
    na_action: Value | None = None,
    init: Doubles | None = None,
    control: Vector | None = None,
    ties: Ties = "efron",
    *,
    singular_ok: bool = True,
    robust: bool | None = None,
    model: NoEffect[bool] = False,
    x: bool = False,
    y: NoEffect[bool] = True,
    method: Ties | None = None,
    id: Promise | None = None,
    cluster: Promise | None = None,
    iter_max: int = _MOST_STEPS,
    eps: NoEffect[float] = 1e-9,
    timefix: bool = True,
) -> Record:
    """Fit Cox's model, in which a predictor multiplies the hazard by one factor at all times.

    `strata(g)` in the formula gives each group its own baseline hazard. `cluster`, or weights that
    are not whole numbers, make the standard errors robust.

    > round(exp(coef(coxph(Surv(mpg, am) ~ wt, mtcars))), 2)
      wt
    2.54
    """
    frame, code, roles = survival_frame(
        context,
        formula,
        data,
        row_options(context, subset, weights, None, na_action),
        cluster or id,
    )
    if control is not None:
        given = context.call("do.call", "coxph.control", control)
        iter_max, timefix = (
            as_vector(member(given, n)).items()[0] for n in ("iter.max", "timefix")
        )
    is_id = id is not None and cluster is None
    follow_up = follow_up_of(frame, join_near_ties=False)
    if robust and code is None and follow_up.start is not None:
        hint = "Say whose rows they are, with id = or cluster =."
        raise RxError("robust errors of intervals need to know the subjects", hint=hint)
    if robust is None:
        robust = wants_robust_errors(frame, roles, follow_up.event, is_id)
    call = context.matched_call()
    if code is not None and cluster is None and id is None:
        # As in R, cluster(g) leaves the formula and becomes the argument.
        moved = {"formula": frame.terms.formula.node, "cluster": code}
        call = Call(call.function, tuple(Arg(*arg) for arg in (dict(call.args) | moved).items()))
    settings = CoxSettings(roles, method or ties, robust, timefix, is_id)
    fit = fit_cox(call, frame, contrast_choice(context, frame, None), settings, init, iter_max)
    if not singular_ok and len(fit.kept) < len(fit.recipe.names):
        raise RxError("X matrix deemed to be singular")
    record = fit.to_value()
    return record.with_part("x", fit.design.to_matrix(frame.row_labels)) if x else record


@builtin("coxph.control")
def coxph_control(
    eps: float = 1e-9, *, iter_max: int = _MOST_STEPS, timefix: bool = True
) -> dict[str, Wrappable]:
    """Settings for `coxph`, which goes on to the maximum whatever `eps` is.

    > coxph.control(iter.max = 50)$iter.max
    [1] 50
    """
    if iter_max < 0:
        raise RxError("'iter.max' must not be negative")
    return {"eps": eps, "iter.max": iter_max, "timefix": timefix}


@builtin("print.coxph")
def print_coxph(
    context: Context, x: CoxFit, digits: int | None = None, signif_stars: bool = False
) -> Invisible:
    """Show a Cox fit's coefficients and its likelihood ratio test."""
    record = context.value_of("x")
    call = member(record, "call").to_syntax()
    style = statistics_style(context, digits or max(1, context.style.digits - 3), signif_stars)
    if x.recipe.names:
        context.write_lines(cox_lines(x, call, CoxSummary(x).coefficients("p"), style))
    else:
        context.write_lines(null_lines(x, call, style_with(context, digits)))
    return Invisible(record)


@builtin("summary.coxph")
def summary_coxph(
    context: Context, object: CoxFit, conf_int: float = 0.95, scale: float = 1
) -> Value:
    """Hazard ratios with their limits, the concordance, and three tests of the whole fit."""
    if not 0 <= conf_int < 1:
        raise RxError("'conf.int' must be a level between 0 and 1, or FALSE for no limits")
    if not object.recipe.names:
        return context.value_of("object")
    return CoxSummary(object, conf_int or None, scale).to_value()


@builtin("print.summary.coxph")
def print_summary_coxph(
    context: Context, x: Record, digits: int | None = None, signif_stars: bool | None = None
) -> Invisible:
    """Show the summary of a Cox fit."""
    if not isinstance(x.payload, CoxSummary):
        raise RxError(f"'x' must be {CoxSummary.description}")
    x.require_unaltered("call", "coefficients", "conf.int")
    call, table = member(x, "call").to_syntax(), as_vector(member(x, "coefficients"))
    ratios, style = (
        as_vector(member(x, "conf.int")),
        statistics_style(context, digits, signif_stars),
    )
    context.write_lines(
        cox_summary_lines(x.payload.fit, call, table, ratios if len(ratios) else None, style)
    )
    return Invisible(x)


@builtin("fitted.coxph")
def fitted_coxph(object: CoxFit) -> Vector:
    """The linear predictors."""
    return object.frame.pad(doubles_or_na(object.linear_predictors))


@builtin("predict.coxph", prepare=predictors_as_newdata)
def predict_coxph(
    context: Context,
    object: CoxFit,
    newdata: NewData | None = None,
    type: Literal["lp", "risk", "expected", "terms", "survival"] = "lp",
    se_fit: bool = False,
    *,
    terms: Vector | None = None,
    reference: Literal["strata", "sample", "zero"] | None = None,
) -> Wrappable:
    """The log hazard ratio against the `reference`, or with type "risk" the ratio itself.

    "expected" counts the events due over a row's own time, and "survival" is its chance of none.
    """
    fit, rows = object, NewRows(object.frame, newdata, context.evaluator.evaluate)
    if type == "terms":
        values, errors = _term_values(fit, rows, terms, reference or "sample")
    else:
        if type in ("expected", "survival"):
            numbers, spread = fit.expected_events(rows)
            numbers = fit.hazards.expected if newdata is None else numbers
            numbers = -numbers if type == "survival" else numbers
        else:
            basis = fit.basis(rows, reference or "strata")
            numbers = basis.times(fit.estimates.values)
            spread = np.sqrt(np.einsum("ij,ij->i", basis.x @ fit.covariance, basis.x))
        if type in ("risk", "survival"):
            numbers, spread = np.exp(numbers), spread * np.exp(numbers)
        # R names these only when it has made a design.
        has_design = newdata is not None or se_fit or fit.sample.strata or reference == "zero"
        is_named = has_design if type in ("lp", "risk") else newdata is None
        values, errors = (
            doubles_or_na(n, rows.labels if is_named else None) for n in (numbers, spread)
        )
    return {"fit": rows.pad(values), "se.fit": rows.pad(errors)} if se_fit else rows.pad(values)


def _term_values(
    fit: CoxFit, rows: NewRows, terms: Vector | None, reference: Literal["strata", "sample", "zero"]
) -> tuple[Vector, Vector]:
    x, labels = fit.basis(rows, reference).x, fit.terms.labels
    coefficients = np.nan_to_num(fit.estimates.values)
    chosen = select_within(terms, len(labels), strings(labels))
    values, errors = np.empty((2, len(x), len(chosen)))
    for place, term in enumerate(chosen):
        own = x * (fit.recipe.column_terms == term)
        values[:, place] = own @ coefficients
        errors[:, place] = np.sqrt(np.einsum("ij,ij->i", own @ fit.covariance, own))
    names = [labels[term] for term in chosen]
    found = matrix(values, rows.labels, names)
    if reference == "sample":
        found = found.with_attr("constant", scalar(float(fit.means @ coefficients)))
    return found, matrix(errors, rows.labels, names)


@builtin("anova.coxph")
def anova_coxph(
    context: Context,
    object: CoxFit,
    dots: Dots,
    *,
    test: NoEffect[Literal["Chisq", "LRT"]] = "Chisq",
) -> AnovaTable:
    """Likelihood ratio tests: of each term in turn, or of each fit against the one before it."""
    fits = [object, *(fit_from(context, value, CoxFit, name) for name, value in dots)]
    if any(fit.settings.is_robust for fit in fits):
        hint = 'Use Wald tests: car::Anova(fit, test.statistic = "Wald") or waldtest().'
        raise RxError("likelihood ratios do not hold for a fit with robust variances", hint=hint)
    if len(fits) == 1:
        return sequential_anova(object)
    require_same_response(fits)
    if len({fit.settings.ties for fit in fits}) > 1 or not have_same_strata(fits):
        raise RxError("the fits differ in their strata or their ties, so cannot be compared")
    return comparison(fits)


@builtin("car::Anova.coxph")
def marginal_anova_coxph(
    mod: CoxFit, type: AnovaType = "II", test_statistic: Literal["LR", "Wald"] | None = None
) -> AnovaTable:
    """Type II or III tests: by likelihood ratio, or for a robust fit by Wald's statistic."""
    tests = marginal_tests(mod, type, None)
    if test_statistic == "LR" and mod.settings.is_robust:
        raise RxError("likelihood ratios do not hold for a fit with robust variances")
    if test_statistic == "Wald" or mod.settings.is_robust:
        return tests.chi_square_table(tests.by_wald(mod.estimates.without_aliased()), "Wald")
    table = tests.chi_square_table(tests.by_refitting(mod), "LR")
    return table._replace(heading=[f"Analysis of Deviance Table (Type {tests.kind} tests)"])
