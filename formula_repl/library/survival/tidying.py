"""Survival fits, curves and tests as tibbles."""

import re
from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.broom.augment import beside_fitted_rows, extended
from formula_repl.library.broom.glance import measures_row
from formula_repl.library.broom.tidy import coefficient_columns, tibble_of
from formula_repl.library.survival.curves import mean_limits
from formula_repl.models.families.survival.cox import CoxFit
from formula_repl.models.families.survival.curves import COUNTS, Curves
from formula_repl.models.families.survival.summaries import curve_table, log_rank_table
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_text, as_vector, text_items
from formula_repl.values.core import Vector, doubles, doubles_or_na
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame
from formula_repl.values.matrix import Matrix
from formula_repl.values.record import Wrappable

_CURVE_COLUMNS = {
    "surv": "estimate",
    "std.err": "std.error",
    "upper": "conf.high",
    "lower": "conf.low",
}
_MEASURES = "records n.max n.start events rmean rmean.std.error median conf.low conf.high".split()


@builtin("broom::tidy.coxph")
def tidy_coxph(
    context: Context,
    x: CoxFit,
    exponentiate: bool = False,
    conf_int: bool = False,
    conf_level: Level = 0.95,
) -> Frame:
    """A row for each coefficient. A robust fit has both kinds of standard error."""
    columns = list(
        coefficient_columns(context, x, conf_level if conf_int else None, exponentiate).items()
    )
    if x.settings.is_robust:
        naive = doubles(np.sqrt(x.solution.covariance.diagonal()))
        columns[2:3] = [("std.error", naive), ("robust.se", columns[2][1])]
    return tibble_of(dict(columns))


@builtin("broom::augment.coxph")
def augment_coxph(
    context: Context,
    x: CoxFit,
    data: Frame | None = None,
    newdata: Frame | None = None,
    type_predict: Literal["lp", "risk", "expected", "survival"] = "lp",
    type_residuals: Literal["martingale", "deviance"] = "martingale",
) -> Frame:
    """The data with each row's prediction and its standard error, and a fitted row's residual."""
    fit = context.value_of("x")
    found = context.call("predict", fit, newdata, type=type_predict, **{"se.fit": True})
    added = {".fitted": member(found, "fit"), ".se.fit": member(found, "se.fit")}
    if newdata is None:
        added[".resid"] = context.call("residuals", fit, type=type_residuals)
    columns = {name: as_vector(column).bare() for name, column in added.items()}
    return beside_fitted_rows(x, data, columns) if newdata is None else extended(newdata, columns)


@builtin("broom::tidy.survfit")
def tidy_survfit(x: Curves) -> Frame:
    """A row for each time of each curve. `std.error` is that of the curve's logarithm."""
    parts = x.stacked()
    columns = {name: parts[name] for name in COUNTS}
    for name, title in _CURVE_COLUMNS.items():
        if name in parts:
            for column, own in zip(
                x.column_names or [""], Matrix.from_value(parts[name]).numbers.T, strict=True
            ):
                columns[f"{title}.{column}".rstrip(".")] = doubles_or_na(own)
    if x.has_strata:
        columns["strata"] = as_text(x.stratum_of_each_time().to_value())
    return tibble_of(columns)


@builtin("broom::glance.survfit")
def glance_survfit(x: Curves) -> Frame:
    """The events, mean and median of a single curve."""
    if x.has_strata or x.column_names:
        raise RxError("glance() describes a single curve", hint="Try summary(x)$table.")
    numbers = [float(own[0]) for own in curve_table(x, mean_limits(x, "common")).values()]
    return measures_row(
        {**dict(zip(_MEASURES, numbers, strict=False)), "nobs": x.strata[0].records}
    )


@builtin("broom::tidy.survdiff")
def tidy_survdiff(x: Vector) -> Frame:
    """A row for each group, with its events and those expected."""
    labels, sizes, observed, expected = log_rank_table(x)
    groups: dict[str, list[str]] = {}
    for text in text_items(labels):
        for name, level in re.findall(r"(?:^|, )(.+?)=(.*?)(?=, [^,]+=|$)", text):
            groups.setdefault(name, []).append(level)
    is_whole = all(len(levels) == len(labels) for levels in groups.values())
    named: dict[str, Wrappable] = {**groups} if is_whole else {"group": labels}
    return tibble_of({**named, "N": sizes, "obs": observed, "exp": expected})


@builtin("broom::glance.survdiff")
def glance_survdiff(x: Vector) -> Frame:
    """The log-rank test in one row."""
    df = float((log_rank_table(x)[3] > 0).sum() - 1)
    return tibble_of({"statistic": member(x, "chisq"), "df": df, "p.value": member(x, "pvalue")})
