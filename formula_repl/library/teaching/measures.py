"""A fit's error measures, one call each, and `explain`, which works through them all."""

import math

import numpy as np

from formula_repl.errors import RxError, note
from formula_repl.library.arguments.new_data import NewData, predictors_as_newdata
from formula_repl.library.base.text.printing import style_with
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.families.linear.measures import ErrorMeasures
from formula_repl.models.families.linear.summary import summarise
from formula_repl.models.protocol import Model
from formula_repl.numerics.sums import mean
from formula_repl.printing.models.explanation import explanation_lines
from formula_repl.printing.models.readings import finding_lines, reading_lines
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector


@builtin("sse")
def sse(object: LinearFit) -> float:
    """The sum of squared residuals: the variation that the fit leaves unexplained.

    > sse(lm(HighTemp ~ LowTemp, data = weather))
    [1] 223.4864
    """
    return ErrorMeasures.of(object).sse


@builtin("ssr")
def ssr(object: LinearFit) -> float:
    """The regression sum of squares: the variation that the fit explains.

    > ssr(lm(HighTemp ~ LowTemp, data = weather))
    [1] 43.51359
    """
    return ErrorMeasures.of(object).ssr


@builtin("ssto")
def ssto(object: LinearFit) -> float:
    """The total sum of squares, SSR + SSE: about the mean, or about zero with no intercept.

    > ssto(lm(HighTemp ~ LowTemp, data = weather))
    [1] 267
    """
    return ErrorMeasures.of(object).ssto


@builtin("mse", prepare=predictors_as_newdata)
def mse(context: Context, object: LinearFit, newdata: NewData | None = None) -> float:
    """The mean squared error, with divisor n, on the fitted rows or on new data.

    For the divisor n - p, use sigma(m)^2. A fit's weights count on its own rows only.

    > mse(lm(HighTemp ~ LowTemp, data = weather))
    [1] 18.62387
    """
    if newdata is None:
        return ErrorMeasures.of(object).mse
    errors = as_floats(
        as_vector(context.call("residuals", context.value_of("object"), newdata=newdata))
    )
    known = errors[~np.isnan(errors)]
    if not len(known):
        raise RxError("the new data has no complete row")
    if len(known) < len(errors):
        note(f"Rows with missing values are left out: {len(errors) - len(known)} of {len(errors)}.")
    return mean(known**2)


@builtin("rmse", prepare=predictors_as_newdata)
def rmse(context: Context, object: LinearFit, newdata: NewData | None = None) -> float:
    """The root of `mse`: a typical error, in the response's units. For n - p, use `sigma`.

    > rmse(lm(mpg ~ weight, data = Auto[1:300, ]), Auto[301:392, ])
    [1] 8.157758
    """
    return math.sqrt(mse(context, object, newdata))


@builtin("explain", "explain.glm", "explain.mlm", "explain.rlm", generic=True)
def explain(context: Context, object: Model, digits: int | None = None) -> Invisible:
    """Say what each coefficient means in the data's units, and make the checks that suit the fit.

    > if (FALSE) explain(glm(am ~ wt, binomial, mtcars))
    """
    style = style_with(context, digits, for_statistics=True)
    rows = f"{object.frame.nrow:,} rows"
    heading = f"{object.response_label}, in {object.description} to {rows}:"
    findings = list(finding_lines(object, style))
    readings = reading_lines(object, style)
    context.write_lines([heading, "", *readings, *([""] if findings else []), *findings])
    return Invisible(context.value_of("object"))


@builtin("explain.lm")
def explain_lm(context: Context, object: LinearFit, digits: int | None = None) -> Invisible:
    """For a linear fit, also work out each of its measures with its own numbers."""
    style = style_with(context, digits, for_statistics=True)
    context.write_lines(explanation_lines(summarise(object), style))
    return Invisible(context.value_of("object"))
