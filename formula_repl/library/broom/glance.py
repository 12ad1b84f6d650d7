"""`glance`: one row of statistics about a whole fit."""

import math

from formula_repl.library.broom.tidy import tibble_of, tidy_anova
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.families.linear.summary import LinearSummary
from formula_repl.models.protocol import Measures, Model
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Value, Vector, na_vector
from formula_repl.values.frame import Frame


@builtin("glance", "glance.lm", "glance.glm", generic=True)
def glance(x: Model) -> Frame:
    """The measures of a whole fit, such as R squared, AIC and deviance, as a tibble of one row.

    > glance(lm(dist ~ speed, cars))$AIC
    [1] 419.1569
    """
    return measures_row(x.measures())


@builtin("glance.summary.lm")
def glance_summary_lm(x: LinearSummary) -> Frame:
    """The measures that a summary holds."""
    counts = {"df.residual": x.fit.df_residual, "nobs": float(x.fit.nobs)}
    return measures_row(x.fit.explained.measures(x.sigma) | counts)


@builtin("glance.aov")
def glance_aov(x: LinearFit) -> Frame:
    """The likelihood and R squared of an analysis of variance."""
    measures = x.measures()
    names = "logLik", "AIC", "BIC", "deviance", "nobs", "r.squared"
    return measures_row({name: measures[name] for name in names})


@builtin("glance.anova")
def glance_anova(x: Frame) -> Frame:
    """The residual sum of squares of the last of the linear models compared."""
    table = tidy_anova(x)
    if not {"rss", "df.residual"} <= set(table.names) or not table.nrow:
        return tibble_of({})
    deviance, df = (table.column(name).data[-1] for name in ("rss", "df.residual"))
    return tibble_of({"deviance": deviance, "df.residual": df})


@builtin("glance.coeftest")
def glance_coeftest(context: Context, x: Vector) -> Value:
    """The likelihood of the fit that was tested, or all its measures if it was saved."""
    if (fit := x.attrs.get("object")) is not None:
        return context.call("glance", fit)
    if (likelihood := x.attrs.get("logLik")) is None:
        return tibble_of({"nobs": x.attrs.get("nobs", na_vector("integer"))}).to_value()
    criteria = {name: context.call(name, likelihood) for name in ("AIC", "BIC")}
    return tibble_of(
        {"logLik": likelihood.with_attrs({}), **criteria, "nobs": x.attrs.get("nobs")}
    ).to_value()


def measures_row(measures: Measures) -> Frame:
    """NaN, for a measure that the fit does not have, becomes NA."""
    absent = {
        n: na_vector("double")
        for n, m in measures.items()
        if isinstance(m, float) and math.isnan(m)
    }
    return tibble_of(measures | absent)
