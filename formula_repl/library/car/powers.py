"""Box-Cox powers of a response, and the estimate of the best one."""

from typing import Literal

import numpy as np

from formula_repl.library.arguments.fits import linear_fit_of
from formula_repl.library.stats.tests.htest import data_name
from formula_repl.models.families.linear.box_cox_estimate import PowerEstimate
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.printing.models.coefficients import p_value_texts
from formula_repl.runtime.builtins.converters import Numbers
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Constant, Name
from formula_repl.values.core import Value, Vector, doubles, integers, strings
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame
from formula_repl.values.language import Formula
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Record, wrap


@builtin("powerTransform", generic=True)
def power_transform(
    context: Context,
    object: LinearFit | Formula | Numbers,
    data: Value | None = None,
    *,
    family: Literal["bcPower"] = "bcPower",
) -> Record:
    """The Box-Cox power that makes a response, or a fit's residuals, most nearly normal.

    > round(coef(powerTransform(lm(dist ~ speed, cars))), 3)
       Y1
    0.431
    """
    name = "Y1"
    if isinstance(object, Vector):
        name, data = data_name(context, "object"), wrap({"y": object})
        object = Formula(Name("y"), Constant(1.0), context.env)
    fit = linear_fit_of(context, object, data) if isinstance(object, Formula) else object
    estimate = PowerEstimate.of(fit, name)
    parts = {
        "lambda": doubles([estimate.power], [name]),
        "roundlam": doubles([estimate.rounded], [name]),
        "invHess": matrix(np.array([[estimate.standard_error**2]])),
        "family": wrap(family),
    }
    return Record(estimate, parts, ["powerTransform"])


@builtin("coef.powerTransform")
def coef_power_transform(object: PowerEstimate, round: bool = False) -> Vector:
    """The estimated power, or with `round` a simple power that is near enough."""
    return doubles([object.rounded if round else object.power], [object.name])


@builtin("print.powerTransform")
def print_power_transform(context: Context, x: PowerEstimate) -> Invisible:
    """Show the estimated power."""
    context.write("Estimated transformation parameter \n")
    context.call("print", coef_power_transform(x))
    return Invisible(context.value_of("x"))


@builtin("testTransform")
def likelihood_ratio_table(context: Context, object: PowerEstimate, lambda_: float = 1) -> Frame:
    """The likelihood-ratio test that the power is `lambda`.

    > testTransform(powerTransform(lm(dist ~ speed, cars)), 0.5)$LRT
    [1] 0.3598287
    """
    test, style = object.test(lambda_), context.style
    p_text = p_value_texts([test.p_value], style.with_digits(max(1, style.digits - 2)))
    columns = {"LRT": doubles([test.statistic]), "df": integers([1]), "pval": strings(p_text)}
    return Frame.of(columns, strings([f"LR test, lambda = ({style.number(round(lambda_, 2))})"]))


@builtin("summary.powerTransform")
def summary_power_transform(context: Context, object: PowerEstimate) -> Record:
    """The power with its Wald interval, and tests of the logarithm and of no transformation."""
    numbers = np.array([[object.power, object.rounded, *object.interval]])
    headers = ["Est Power", "Rounded Pwr", "Wald Lwr Bnd", "Wald Upr Bnd"]
    tests = (likelihood_ratio_table(context, object, power) for power in (0, 1))
    parts = {
        "label": wrap("bcPower Transformation to Normality"),
        "result": matrix(numbers, [object.name], headers),
        "tests": context.call("rbind", *tests),
    }
    return Record(object, parts, ["summary.powerTransform"])


@builtin("print.summary.powerTransform")
def print_summary_power_transform(context: Context, x: PowerEstimate, digits: int = 4) -> Invisible:
    """Show the power, its interval and the two tests."""
    summary = context.value_of("x")
    context.write("bcPower Transformation to Normality \n")
    context.call("print", context.call("round", member(summary, "result"), digits))
    questions = (
        "transformation parameter is equal to 0\n (log transformation)",
        "no transformation is needed",
    )
    for power, question in enumerate(questions):
        context.write(f"\nLikelihood ratio test that {question}\n")
        context.call("print", likelihood_ratio_table(context, x, power))
    return Invisible(summary)
