"""Making survival curves, from the data or from a Cox fit, and testing whether groups differ."""

from dataclasses import replace
from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.checks import check_frame
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.new_rows import NewRows
from formula_repl.library.arguments.drawn_data import draws_data
from formula_repl.library.arguments.new_data import NewData
from formula_repl.library.stats.models.model_setup import row_options
from formula_repl.library.survival.checks import classed
from formula_repl.library.survival.coxph import survival_frame
from formula_repl.models.families.survival import sample
from formula_repl.models.families.survival.cox import CoxFit
from formula_repl.models.families.survival.curves import Curves, Scale
from formula_repl.models.families.survival.estimating import (
    Method,
    cox_curves,
    kaplan_meier,
    log_rank,
)
from formula_repl.numerics.distributions.tails import chi_square_upper
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Call, Name, variable_names
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Value, Vector, integers, list_of
from formula_repl.values.environment import Promise
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame
from formula_repl.values.language import Language
from formula_repl.values.matrix import shaped
from formula_repl.values.record import Wrappable, wrap

_SETTINGS = "se.fit", "conf.int", "conf.type", "type"


@builtin("survfit", "survfit.formula", generic=True)
def survfit(
    context: Context,
    formula: Value,
    data: Value | None = None,
    weights: Promise | None = None,
    subset: Promise | None = None,
    na_action: Value | None = None,
    stype: int = 1,
    ctype: int = 1,
    *,
    id: Promise | None = None,
    cluster: Promise | None = None,
    robust: bool | None = None,
    timefix: bool = True,
    se_fit: bool = True,
    conf_int: float = 0.95,
    conf_type: Scale = "log",
    type: Literal["kaplan-meier", "fleming-harrington", "fh2"] = "kaplan-meier",
) -> Curves:
    """The share that has had no event by each time: Kaplan and Meier's curve for each group.

    Given a Cox fit, it gives the curve of each row of `newdata`.

    > survfit(Surv(c(2, 3, 5, 8), c(1, 0, 1, 1)) ~ 1)$surv
    [1] 0.750 0.750 0.375 0.000
    """
    if formula.inherits("Surv"):
        raise RxError("survfit() needs a formula", hint="For one curve, add ~ 1.")
    if not {stype, ctype} <= {1, 2}:
        raise RxError("'stype' and 'ctype' must each be 1 or 2")
    options = row_options(context, subset, weights, None, na_action)
    frame, _, roles = survival_frame(context, formula, data, options, cluster or id)
    check_frame(frame)
    follow_up, row_weights = sample.follow_up_of(frame, timefix), frame.weights_or_ones
    if robust is None:
        is_id = id is not None and cluster is None
        robust = sample.wants_robust_errors(frame, roles, follow_up.event, is_id)
    clusters = sample.clusters_of(frame, roles)
    clusters = np.arange(frame.nrow) if clusters is None else clusters
    method = _method(se_fit, conf_type, conf_int)._replace(
        is_exponential=stype == 2 or type != "kaplan-meier", splits_ties=ctype == 2 or type == "fh2"
    )
    groups = _groups(frame, roles.strata) or Factor(np.zeros(frame.nrow, np.int64), [""])
    members = np.split(np.argsort(groups.codes, kind="stable"), np.cumsum(groups.counts())[:-1])
    strata = [
        kaplan_meier(
            label,
            follow_up.take(rows),
            row_weights[rows],
            clusters[rows] if robust else None,
            method,
        )
        for label, rows in zip(groups.levels, members, strict=True)
    ]
    kind = "right" if follow_up.start is None else "counting"
    others: dict[str, Wrappable] = {"type": kind, "na.action": frame.omitted_rows()}
    if robust and se_fit:
        strata, others["logse"] = [curve.with_plain_errors() for curve in strata], False
    return Curves(strata, None, _describing(context, method, others))


def _method(se_fit: bool, scale: Scale, level: float) -> Method:
    if not 0 <= level < 1:
        raise RxError("'conf.int' must be a level between 0 and 1, such as 0.95")
    return Method(se_fit, scale if level else "none", level or 0.95)


def _describing(context: Context, method: Method, own: dict[str, Wrappable]) -> dict[str, Value]:
    limits = {"logse": True, "conf.int": method.level, "conf.type": method.scale}
    parts: dict[str, Wrappable] = {**limits, **own} if method.has_errors else dict(own)
    # R takes the settings through its dots, so they stay in the order that they were written in.
    written = [name for name, _ in context.node.args if name in _SETTINGS]
    args = context.matched_call().args
    order = sorted(args, key=lambda arg: written.index(arg.name) if arg.name in written else -1)
    parts["call"] = Language(Call(Name("survfit"), tuple(order)))
    return {name: wrap(part) for name, part in parts.items() if part is not None}


def _groups(frame: ModelFrame, more: list[str]) -> Factor | None:
    """The combinations of the variables on the right of the formula, and of those in `more`."""
    terms, columns = frame.terms, list(frame.columns)
    if terms.offsets or any(len(term) > 1 for term in terms.terms):
        raise RxError("groups are formed with +, and with no interaction or offset")
    names = [*(columns[terms.terms[place][0]] for place in sample.plain_terms(terms)), *more]
    return sample.groups_of(names, [frame.coded[name] for name in names]) if names else None


@builtin("survfit.coxph")
def survfit_coxph(
    context: Context,
    formula: CoxFit,
    newdata: NewData | None = None,
    se_fit: bool = True,
    conf_int: float = 0.95,
    *,
    conf_type: Scale = "log",
    censor: bool = True,
) -> Curves:
    """The curve of each row of `newdata` under a Cox fit, or that of a row at the means."""
    fit, method = formula, _method(se_fit, conf_type, conf_int)
    if newdata is None:
        curves, names = cox_curves(fit, fit.means[None], fit.mean_offset, None, method), None
    else:
        rows = NewRows(fit.frame, newdata, context.evaluator.evaluate)
        code = [fit.frame.source.code[name] for name in fit.settings.roles.strata]
        has_strata = bool(
            {name for node in code for name in variable_names(node)} & {*newdata.names}
        )
        x, strata = fit.columns_on(rows), fit.strata_on(rows) if has_strata else None
        if not len(x) or np.isnan(x).any() or (strata is not None and strata.min() < 0):
            raise RxError("'newdata' must have at least one row, and no missing values")
        curves, names = cox_curves(fit, x, rows.offset, strata, method), text_items(rows.labels)
        if has_strata:
            curves = [replace(curve, label=name) for curve, name in zip(curves, names, strict=True)]
        names = None if has_strata or len(x) == 1 else names
    curves = curves if censor else [curve.at_events() for curve in curves]
    return Curves(curves, names, _describing(context, method, {"newdata": newdata}))


@builtin("basehaz")
def basehaz(
    context: Context, fit: CoxFit, newdata: NewData | None = None, centered: bool = True
) -> Frame:
    """The cumulative hazard of a row at the means, or with `centered = FALSE` of one at zero.

    > dim(basehaz(coxph(Surv(mpg, am) ~ wt, mtcars)))
    [1] 25  2
    """
    if newdata is None and not centered:
        strata = cox_curves(
            fit, 0 * fit.means[None], fit.mean_offset, None, Method(False, "none", 0)
        )
        curves = Curves(strata, None, {})
    else:
        curves = survfit_coxph(context, fit, newdata, se_fit=False)
    parts = curves.stacked()
    columns = {"hazard": parts["cumhaz"], "time": parts["time"]}
    if curves.has_strata:
        columns["strata"] = curves.stratum_of_each_time().to_value()
    return Frame.from_value(context.call_with("data.frame", columns.items()))


@builtin("survdiff")
@draws_data(times=2, uses=2)
def survdiff(
    context: Context,
    formula: Value,
    data: Value | None = None,
    subset: Promise | None = None,
    na_action: Value | None = None,
    rho: float = 0,
    timefix: bool = True,
) -> Vector:
    """The log-rank test that groups have one survival curve. `rho = 1` stresses early events.

    > round(survdiff(Surv(mpg, am) ~ vs, mtcars)$chisq, 2)
    [1] 12.67
    """
    options = row_options(context, subset, None, None, na_action)
    frame, cluster, roles = survival_frame(context, formula, data, options)
    check_frame(frame)
    follow_up, groups = sample.follow_up_of(frame, timefix), _groups(frame, [])
    if groups is None or cluster is not None or follow_up.start is not None:
        raise RxError(
            "survdiff() needs Surv(time, status) ~ groups, with no start times or clusters"
        )
    sample.require_events(follow_up, frame)
    strata = sample.strata_of(frame, roles)
    test = log_rank(follow_up, groups, strata, rho)
    parts: dict[str, Wrappable] = {
        "n": _count_table(groups, "groups"),
        "obs": test.observed if strata else test.observed[:, 0],
        "exp": test.expected if strata else test.expected[:, 0],
        "var": test.variance,
        "chisq": test.statistic,
        "pvalue": float(chi_square_upper(np.array(test.statistic), test.df)),
        "strata": strata and _count_table(strata, "strata.keep"),
        "na.action": frame.omitted_rows(),
        "call": Language(context.matched_call()),
    }
    return classed(parts, "survdiff")


def _count_table(groups: Factor, title: str) -> Vector:
    counts = shaped(integers(groups.counts()), [len(groups.levels)])
    return counts.with_attr("dimnames", list_of([groups.labels], [title])).with_class("table")
