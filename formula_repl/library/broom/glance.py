"""`glance`: one row of statistics about a whole fit."""

import math

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.broom.tidy import tibble_of, tidy_anova
from formula_repl.models.families.glm.fit import GlmFit, Regression, deviance_of
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.families.linear.summary import LinearSummary, summarise
from formula_repl.models.likelihood import log_likelihood
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.values.coerce import describe
from formula_repl.values.core import Value, doubles, doubles_or_na, na_vector
from formula_repl.values.frame import Frame
from formula_repl.values.record import Wrappable


@builtin("glance", generic=True)
def glance(x: Value) -> Frame:
    """The measures of a whole fit, such as R squared, AIC and deviance, as a tibble of one row.

    > glance(lm(dist ~ speed, cars))$AIC
    [1] 419.1569
    """
    raise RxError(f"glance() needs a fit or a test, not {describe(x)}")


@builtin("glance.lm")
def glance_lm(x: LinearFit) -> Frame:
    """The measures of a linear fit."""
    return tibble_of({**_explained(summarise(x)), **_likelihood(x), **_counts(x)})


@builtin("glance.summary.lm")
def glance_summary_lm(x: LinearSummary) -> Frame:
    """The measures that a summary holds."""
    return tibble_of({**_explained(x), **_counts(x.fit), "nobs": float(x.fit.nobs)})


@builtin("glance.glm")
def glance_glm(x: GlmFit) -> Frame:
    """The deviances and likelihood of a generalized linear fit."""
    null = {"null.deviance": x.null_deviance, "df.null": x.df_null}
    return tibble_of({**null, **_likelihood(x), **_counts(x)})


@builtin("glance.aov")
def glance_aov(x: LinearFit) -> Frame:
    """The likelihood and R squared of an analysis of variance."""
    return tibble_of({**_likelihood(x), "nobs": x.nobs, "r.squared": summarise(x).r_squared})


@builtin("glance.anova")
def glance_anova(x: Frame) -> Frame:
    """The residual sum of squares of the best of the linear models compared."""
    table = tidy_anova(x)
    if not {"rss", "df.residual"} <= set(table.names) or not table.nrow:
        return tibble_of({})
    deviance, df = (np.nanmin(table.column(name).data) for name in ("rss", "df.residual"))
    return tibble_of({"deviance": deviance, "df.residual": df})


def _explained(summary: LinearSummary) -> dict[str, Wrappable]:
    test, absent = summary.f_test, na_vector("double")
    return {
        "r.squared": summary.r_squared,
        "adj.r.squared": summary.adjusted_r_squared,
        "sigma": summary.sigma,
        # These keep the names that they have in `fstatistic`.
        "statistic": doubles([test.statistic], ["value"]) if test else absent,
        "p.value": doubles([test.p_value], ["value"]) if test else absent,
        "df": doubles([test.df_model], ["numdf"]) if test else absent,
    }


def _likelihood(fit: Regression) -> dict[str, Wrappable]:
    found = log_likelihood(fit)
    measures = {
        "logLik": found.value,
        "AIC": found.penalised(2),
        "BIC": found.penalised(math.log(found.nobs)),
        "deviance": deviance_of(fit),
    }
    return {name: doubles_or_na(np.array([number])) for name, number in measures.items()}


def _counts(fit: Regression) -> dict[str, Wrappable]:
    return {"df.residual": fit.df_residual, "nobs": fit.nobs}
