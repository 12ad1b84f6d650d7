"""Quantile plots, which show whether two distributions have the same shape."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.graphics.coordinates import call_titled, positions, written
from formula_repl.numerics.descriptive.order_statistics import quantiles_of_type
from formula_repl.numerics.descriptive.plotting_positions import by_rank, line_through
from formula_repl.numerics.distributions.normal_quantile import normal_quantile
from formula_repl.runtime.builtins.converters import Dots, Doubles, Numbers
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import doubles_or_na
from formula_repl.values.environment import Function


@builtin("qqnorm", "qqnorm.default", generic=True)
def qqnorm(
    context: Context, y: Numbers, *, dots: Dots, plot_it: bool = True, datax: bool = False
) -> Invisible:
    """Draw values against the quantiles of the normal distribution. Normal data lie on a line.

    > qqnorm(c(5, 1, 3))$x
    [1]  0.8694238 -0.8694238  0.0000000
    """
    if y.missing().all():
        raise RxError("y is empty or has only NAs")
    pair = [doubles_or_na(normal_quantile(by_rank(as_floats(y)))), y]
    titles = ["Theoretical Quantiles", "Sample Quantiles"]
    if datax:
        pair, titles = pair[::-1], titles[::-1]
    if plot_it:
        defaults = {"main": "Normal Q-Q Plot", "xlab": titles[0], "ylab": titles[1]}
        call_titled(context, "plot", [*pair], dots, defaults)
    return Invisible({"x": pair[0], "y": pair[1]})


@builtin("qqline")
def qqline(
    context: Context,
    y: Doubles,
    datax: bool = False,
    distribution: Function | None = None,
    probs: Doubles | None = None,
    qtype: int = 7,
    *,
    dots: Dots,
) -> None:
    """Add the line through the quartiles to a quantile plot.

    > qqnorm(airquality$Wind)
    > qqline(airquality$Wind, col = "red")
    """
    known, probs = y[~np.isnan(y)], np.array([0.25, 0.75]) if probs is None else probs
    if not len(known) or len(probs) != 2 or not ((probs >= 0) & (probs <= 1)).all():
        raise RxError("qqline() needs some values, and two probabilities in 'probs'")
    if qtype not in range(1, 10):
        raise RxError("'qtype' must be from 1 to 9")
    sample = quantiles_of_type(known, probs, qtype)
    theory = positions(context.call(distribution or "qnorm", probs))
    if len(theory) != 2:
        raise RxError("'distribution' must give a quantile for each probability")
    line = line_through(sample, theory) if datax else line_through(theory, sample)
    call_titled(context, "abline", [*line], dots, {})


@builtin("qqplot")
def qqplot(
    context: Context, x: Doubles, y: Doubles, plot_it: bool = True, *, dots: Dots
) -> Invisible:
    """Draw the quantiles of y against those of x. The longer is interpolated to match.

    > qqplot(1:5, c(1, 4, 9))$x
    [1] 1 3 5
    """
    samples = [np.sort(values[~np.isnan(values)]) for values in (x, y)]
    if not (count := min(map(len, samples))):
        raise RxError("'x' and 'y' must each have some values")
    x, y = (np.interp(np.linspace(0, len(s) - 1, count), np.arange(len(s)), s) for s in samples)
    if plot_it:
        titles = {"xlab": written(context, "x"), "ylab": written(context, "y")}
        call_titled(context, "plot", [x, y], dots, titles)
    return Invisible({"x": x, "y": y})
