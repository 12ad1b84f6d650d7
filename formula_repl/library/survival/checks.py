"""Checks of a Cox fit: its residuals, the proportionality of its hazards, and its concordance."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.checks import check_frame
from formula_repl.formula.new_rows import NewRows
from formula_repl.library.arguments.fits import on_fitted_rows
from formula_repl.library.arguments.new_data import NewData
from formula_repl.library.stats.models.model_setup import row_options
from formula_repl.library.survival.coxph import survival_frame
from formula_repl.models.families.survival import checks, sample
from formula_repl.models.families.survival.cox import CoxFit
from formula_repl.models.protocol import HasLinearPredictor
from formula_repl.numerics.survival.concordance import COUNT_NAMES, Concordance, concordance
from formula_repl.numerics.survival.risk_sets import FollowUp, RiskSets, totals_by
from formula_repl.printing.models.coefficients import Roles, coefficient_lines
from formula_repl.printing.models.linear import missingness_text
from formula_repl.printing.values.any_value import plain_lines
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse, deparse_lines
from formula_repl.syntax.nodes import Call, Name
from formula_repl.values.coerce import as_floats, as_text, as_vector, describe
from formula_repl.values.core import NULL, Floats, Value, Vector, doubles, doubles_or_na
from formula_repl.values.environment import Function, Promise
from formula_repl.values.extract import member
from formula_repl.values.factor import Factor
from formula_repl.values.frame import rows_at
from formula_repl.values.language import Language
from formula_repl.values.matrix import Matrix, flagged_rows, matrix
from formula_repl.values.record import Wrappable, wrap

_MOST_STRATA_LISTED = 10
ResidualType = Literal[
    "martingale", "deviance", "score", "schoenfeld", "dfbeta", "dfbetas", "scaledsch", "partial"
]


def classed(parts: dict[str, Wrappable], *classes: str) -> Vector:
    """A list without its parts that are None."""
    kept = {name: part for name, part in parts.items() if part is not None}
    return as_vector(wrap(kept)).with_class(*classes)


@builtin("residuals.coxph")
def residuals_coxph(
    context: Context,
    object: CoxFit,
    type: ResidualType = "martingale",
    collapse: Vector | None = None,
    weighted: bool | None = None,
) -> Vector:
    """Martingale residuals are events less those expected. "dfbeta" is each row's pull."""
    fit, names, labels = object, object.recipe.names, object.frame.row_labels
    weights = fit.sample.weights if weighted or (weighted is None and "dfbeta" in type) else 1
    if type in ("schoenfeld", "scaledsch"):
        rows, values = checks.EventResiduals.of(fit.hazards)
        values = values * np.broadcast_to(weights, fit.frame.nrow)[rows, None]
        if type == "scaledsch":
            values = values @ fit.solution.covariance * fit.nobs + fit.estimates.values
        return _by_coefficient(values, as_text(doubles(fit.sample.follow_up.stop[rows])), names)
    values = fit.hazards.martingale[:, None]
    if type in ("score", "dfbeta", "dfbetas"):
        values = (
            fit.hazards.scores @ fit.solution.covariance if "df" in type else fit.hazards.scores
        )
        values = (
            values / np.sqrt(fit.solution.covariance.diagonal()) if type == "dfbetas" else values
        )
    values, events = values * np.reshape(weights, (-1, 1)), fit.sample.follow_up.event.astype(float)
    if collapse is not None and collapse.items() != [False]:
        groups = Factor.from_value(on_fitted_rows(fit, collapse, "collapse")).drop_unused()
        if groups.codes.min() < 0 or type == "partial":
            raise RxError("'collapse' needs a group for each row, and residuals other than partial")
        values = np.column_stack([np.bincount(groups.codes, column) for column in values.T])
        events, labels = totals_by(groups.codes, events), groups.labels
    if type == "deviance":
        values = checks.deviance_residuals(values[:, 0], events)[:, None]
    if type == "partial":
        terms = Matrix.from_value(context.call("predict", context.value_of("object"), type="terms"))
        padded = as_floats(fit.frame.pad(doubles(values[:, 0])))
        return terms._replace(numbers=terms.numbers + padded[:, None]).to_value()
    found = _by_coefficient(values, labels, names if type == "score" else None)
    return fit.frame.pad(found) if labels is fit.frame.row_labels else found


def _by_coefficient(values: Floats, rows: Vector, names: list[str] | None) -> Vector:
    return (
        doubles_or_na(values[:, 0], rows) if values.shape[1] == 1 else matrix(values, rows, names)
    )


@builtin("cox.zph")
def cox_zph(
    context: Context,
    fit: CoxFit,
    transform: Literal["km", "rank", "identity", "log"] | Function = "km",
    terms: bool = True,
    singledf: bool = False,
    global_: bool = True,
) -> Vector:
    """Test whether each term's coefficient drifts with time. A small p-value says that it does.

    > cox.zph(coxph(Surv(mpg, am) ~ wt, mtcars))$table[, "df"]
        wt GLOBAL
         1      1
    """
    function = "c" if transform == "identity" else transform
    if transform == "km":
        times = checks.transformed_by_km(fit.sample)
    else:
        times = as_floats(as_vector(context.call(function, fit.sample.follow_up.stop)))
    found = fit.proportionality(times, terms, singledf)
    names, strata = [*found.names, "GLOBAL"][: len(found.names) + global_], fit.sample.strata
    at = doubles(fit.sample.follow_up.stop[found.rows])
    code = context.code_of("transform")
    parts: dict[str, Wrappable] = {
        "table": matrix(found.table[: len(names)], names, ["chisq", "df", "p"]),
        "x": found.x,
        "time": at,
        "strata": strata and strata._replace(codes=strata.codes[found.rows]),
        "y": matrix(found.y, as_text(at), found.names),
        "var": found.variance,
        "transform": transform if isinstance(transform, str) else deparse(code or Name("f")),
        "call": Language(context.matched_call()),
    }
    return classed(parts, "cox.zph")


@builtin("print.cox.zph")
def print_cox_zph(
    context: Context, x: Vector, digits: int | None = None, signif_stars: bool = False
) -> Invisible:
    """Show the tests of proportional hazards."""
    style = context.style.with_digits(digits or max(context.style.digits - 4, 3))
    table = Matrix.from_value(member(x, "table")).to_value()
    style = style._replace(signif_stars=signif_stars)
    context.write_lines(coefficient_lines(table, style, Roles((), (1,))))
    return Invisible(x)


@builtin("concordance", "concordance.lm", generic=True)
def concordance_of_fit(
    context: Context, object: HasLinearPredictor, *, newdata: NewData | None = None
) -> Vector:
    """Of the pairs of rows whose order is known, the share that a fit or a predictor ranks rightly.

    > round(concordance(lm(mpg ~ wt, mtcars))$concordance, 3)
    [1] 0.865
    """
    rows = NewRows(object.frame, newdata, context.evaluator.evaluate)
    scores = (object.basis(rows).x * np.nan_to_num(object.estimates.values)).sum(axis=1)
    return _of_rows(context, rows, -scores - (0 if rows.offset is None else rows.offset), None)


@builtin("concordance.coxph")
def concordance_coxph(
    context: Context, object: CoxFit, *, newdata: NewData | None = None
) -> Vector:
    """Harrell's C for a Cox fit, on its own rows or on new ones."""
    strata = object.sample.strata
    if newdata is None:
        return _concordance_value(context, object.concordance, object.frame.nrow, strata)
    rows = NewRows(object.frame, newdata, context.evaluator.evaluate)
    risks = (object.columns_on(rows) * np.nan_to_num(object.estimates.values)).sum(axis=1)
    risks += 0 if rows.offset is None else rows.offset
    return _of_rows(context, rows, risks, strata and strata._replace(codes=object.strata_on(rows)))


@builtin("concordance.formula")
def concordance_formula(
    context: Context,
    object: Value,
    data: Value | None = None,
    weights: Promise | None = None,
    subset: Promise | None = None,
    na_action: Value | None = None,
    cluster: Promise | None = None,
    *,
    reverse: bool = False,
) -> Vector:
    """How often a larger predictor goes with a longer time, or with `reverse` a shorter one."""
    options = row_options(context, subset, weights, None, na_action)
    frame, _, roles = survival_frame(context, object, data, options, cluster)
    check_frame(frame)
    terms = [frame.terms.terms[place] for place in sample.plain_terms(frame.terms)]
    predictor = frame.variables[terms[0][0]] if len(terms) == 1 == len(terms[0]) else None
    if predictor is None or not predictor.is_numeric or len(predictor) != frame.nrow:
        raise RxError("the formula must have one numeric predictor, as in Surv(time, status) ~ age")
    strata, scores = sample.strata_of(frame, roles), as_floats(predictor)
    sets = RiskSets(_ordered_outcomes(frame.variables[0], frame.nrow), strata and strata.codes)
    risks, clusters = scores if reverse else -scores, sample.clusters_of(frame, roles)
    found = concordance(sets, risks, frame.weights_or_ones, clusters)
    return _concordance_value(context, found, frame.nrow, strata, frame.omitted_rows())


def _ordered_outcomes(response: Vector, nrow: int) -> FollowUp:
    """Any other response is a time that is never censored."""
    if response.inherits("Surv"):
        return sample.follow_up_in(response).with_near_ties_joined()
    is_ordered = response.inherits("ordered") or len(response.attrs.get("levels", NULL)) <= 2
    if response.kind == "character" or len(response) != nrow or not is_ordered:
        raise RxError(f"the response must have an order, which {describe(response)} has not")
    return FollowUp(None, as_floats(response.bare()), np.ones(nrow, bool))


def _of_rows(context: Context, rows: NewRows, risks: Floats, strata: Factor | None) -> Vector:
    response = rows.columns([next(iter(rows.frame.columns))])[0]
    is_known = ~np.isnan(risks) & ~flagged_rows(response.missing(), rows.nrow)
    kept = np.flatnonzero(is_known if strata is None else is_known & (strata.codes >= 0))
    if not len(kept):
        raise RxError("every row has a missing value")
    strata = strata and strata._replace(codes=strata.codes[kept]).drop_unused()
    sets = RiskSets(_ordered_outcomes(rows_at(response, kept), len(kept)), strata and strata.codes)
    weights = rows.frame.weights_or_ones if rows.data is None else np.ones(rows.nrow)
    found = concordance(sets, risks[kept], weights[kept])
    return _concordance_value(context, found, len(kept), strata)


def _concordance_value(
    context: Context,
    found: Concordance,
    n: int,
    strata: Factor | None,
    omitted: Vector | None = None,
) -> Vector:
    count = doubles(found.counts.sum(axis=0), COUNT_NAMES)
    if strata and 1 < len(strata.levels) <= _MOST_STRATA_LISTED:
        count = matrix(found.counts, strata.levels, COUNT_NAMES)
    call = Call(Name(context.name), context.matched_call().args)
    parts: dict[str, Wrappable] = {"concordance": found.value, "count": count, "n": n}
    parts |= {"var": found.variance, "na.action": omitted, "call": Language(call)}
    return classed(parts, "concordance")


@builtin("print.concordance")
def print_concordance(context: Context, x: Vector, digits: int | None = None) -> Invisible:
    """Show a concordance, and the pairs behind it."""
    if not x.inherits("concordance"):
        raise RxError("'x' must be the result of concordance()")
    value, variance, n = (
        as_floats(as_vector(member(x, p)))[0] for p in ("concordance", "var", "n")
    )
    style, omitted = context.style.for_statistics(digits), len(member(x, "na.action"))
    lines = ["Call:", *deparse_lines(member(x, "call").to_syntax()), ""]
    lines.append(f"n={n:.0f} ({missingness_text(omitted)})" if omitted else f"n= {n:.0f} ")
    lines.append(f"Concordance= {style.number(value)} se= {style.number(variance**0.5)}")
    counts = context.call("round", member(x, "count"), 2)
    context.write_lines([*lines, *plain_lines(counts, context.style)])
    return Invisible(x)


@builtin("coef.concordance")
def coef_concordance(object: Vector) -> Value:
    """The concordance itself."""
    return member(object, "concordance")


@builtin("vcov.concordance")
def vcov_concordance(object: Vector) -> Value:
    """The variance of a concordance."""
    return member(object, "var")
