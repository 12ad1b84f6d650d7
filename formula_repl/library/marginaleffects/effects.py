"""`predictions`, `comparisons` and `slopes`, and their averages."""

from formula_repl.library.marginaleffects.options import Options
from formula_repl.library.marginaleffects.request import Request
from formula_repl.models.inference.effects.marginal import Slope
from formula_repl.models.protocol import Predicts
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import TRUE, Vector
from formula_repl.values.environment import Promise
from formula_repl.values.frame import Frame


@builtin("predictions")
def predictions(
    context: Context,
    model: Predicts,
    newdata: Promise | None = None,
    variables: Vector | None = None,
    *,
    by: Vector | None = None,
    dots: Dots,
) -> Frame:
    """Predict each row, with its interval. variables repeats the rows under other values.

    Like its kin it also takes type, vcov, conf_level, df, wts, hypothesis, equivalence,
    transform and re.form.

    > predictions(lm(dist ~ speed, cars), newdata = datagrid(speed = c(10, 20)))$conf.low
    [1] 15.62026 55.39400
    """
    return Request(Options(context, dots), model, newdata, by).predictions(variables)


@builtin("avg_predictions")
def avg_predictions(
    context: Context,
    model: Predicts,
    newdata: Promise | None = None,
    variables: Vector | None = None,
    *,
    by: Vector = TRUE,
    dots: Dots,
) -> Frame:
    """Average the predictions: of all rows, within groups, or had every row each of some values.

    > avg_predictions(lm(mpg ~ wt + am, mtcars), variables = "am")$estimate
    [1] 20.10022 20.07660
    """
    return Request(Options(context, dots), model, newdata, by).predictions(variables)


@builtin("comparisons")
def comparisons(
    context: Context,
    model: Predicts,
    newdata: Promise | None = None,
    variables: Vector | None = None,
    comparison: str = "difference",
    *,
    by: Vector | None = None,
    cross: bool = False,
    dots: Dots,
) -> Frame:
    """Find how each row's prediction changes with a predictor: by one unit, or between levels.

    variables may say how, as in list(wt = "sd", hp = c(100, 200), cyl = "pairwise").
    comparison is "difference", "ratio", "lnratio", "lnor" or "lift".

    > comparisons(lm(dist ~ speed, cars), "mean", list(speed = 10))$estimate
    [1] 39.32409
    """
    request = Request(Options(context, dots), model, newdata, by)
    return request.comparisons(variables, comparison, cross)


@builtin("avg_comparisons")
def avg_comparisons(
    context: Context,
    model: Predicts,
    newdata: Promise | None = None,
    variables: Vector | None = None,
    *,
    comparison: str = "difference",
    by: Vector = TRUE,
    cross: bool = False,
    dots: Dots,
) -> Frame:
    """Compare the average predictions before and after a change in a predictor.

    > avg_comparisons(lm(mpg ~ wt * am, mtcars), variables = "am")$estimate
    [1] -2.167728
    """
    request = Request(Options(context, dots), model, newdata, by)
    return request.comparisons(variables, comparison, cross)


@builtin("slopes")
def slopes(
    context: Context,
    model: Predicts,
    newdata: Promise | None = None,
    variables: Vector | None = None,
    *,
    by: Vector | None = None,
    slope: Slope = "dydx",
    eps: float | None = None,
    dots: Dots,
) -> Frame:
    """Find the slope of each row's prediction in each predictor. "eyex" gives elasticities.

    > slopes(lm(dist ~ I(speed^2), cars), newdata = datagrid(speed = 10))$estimate
    [1] 2.579373
    """
    return Request(Options(context, dots), model, newdata, by).slopes(variables, slope, eps)


@builtin("avg_slopes")
def avg_slopes(
    context: Context,
    model: Predicts,
    newdata: Promise | None = None,
    variables: Vector | None = None,
    *,
    by: Vector = TRUE,
    slope: Slope = "dydx",
    eps: float | None = None,
    dots: Dots,
) -> Frame:
    """Average the slopes: the average marginal effects.

    > round(avg_slopes(glm(am ~ wt, binomial, mtcars))$estimate, 3)
    [1] -0.37
    """
    return Request(Options(context, dots), model, newdata, by).slopes(variables, slope, eps)
