"""Autocorrelation, as a check on residuals."""

import math
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, advise
from formula_repl.library.base.text.printing import show, style_with
from formula_repl.library.stats.tests.htest import data_name
from formula_repl.models.classical.htest import htest
from formula_repl.numerics.descriptive import autocorrelation
from formula_repl.numerics.distributions.laws import CHI_SQUARED, NORMAL
from formula_repl.runtime.builtins.converters import Numbers
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import Floats, Value, Vector, doubles
from formula_repl.values.extract import member
from formula_repl.values.matrix import row_count
from formula_repl.values.record import Wrappable, wrap
from formula_repl.values.series import Series

# For each type: how to compute it, its title in print, and its axis label.
_TYPES = {
    "correlation": (autocorrelation.autocorrelations, "Autocorrelations", "ACF"),
    "covariance": (autocorrelation.autocovariances, "Autocovariances", "ACF (cov)"),
    "partial": (
        autocorrelation.partial_autocorrelations,
        "Partial autocorrelations",
        "Partial ACF",
    ),
}


@builtin("acf", "pacf")
def acf(
    context: Context,
    x: Numbers,
    lag_max: int | None = None,
    type: Literal["correlation", "covariance", "partial"] = "correlation",
    plot: bool = True,
    *,
    main: Value | None = None,
    xlab: Value | None = None,
    ylab: Value | None = None,
    ylim: Value | None = None,
) -> Value | Invisible:
    """Draw, or return, the correlation of one series with itself at each lag.

    > round(acf(cars$dist, lag.max = 2, plot = FALSE)$acf[, 1, 1], 2)
    [1] 1.00 0.70 0.51
    """
    series, kind = _series(x), "partial" if context.name == "pacf" else type
    last = min(int(10 * math.log10(len(series))) if lag_max is None else lag_max, len(series) - 1)
    if last < (first := int(kind == "partial")):
        raise RxError(f"'lag.max' must be at least {first}")
    heights, lags = _TYPES[kind][0](series, last), np.arange(first, last + 1.0)
    lags /= Series.from_value(x).frequency
    parts: dict[str, Wrappable] = {
        "acf": heights[:, None, None],
        "type": kind,
        "n.used": len(series),
        "lag": lags[:, None, None],
        "series": data_name(context, "x"),
        "snames": None,
    }
    result = wrap(parts).with_class("acf")
    if not plot:
        return result
    band = NORMAL.point(0.975, 0, 1) / math.sqrt(len(series)) * (kind != "covariance")
    looks: dict[str, Wrappable] = {
        "main": main or f"Series  {parts['series']}",
        "xlab": xlab or "Lag",
        "ylab": ylab or _TYPES[kind][2],
        "ylim": ylim or np.array([min(heights.min(), -band), max(heights.max(), band)]),
    }
    context.call("plot", lags, heights, type="h", **looks)
    context.call("abline", h=0)
    if band:
        context.call("abline", h=np.array([-band, band]), col="blue", lty=2)
    return Invisible(result)


@builtin("print.acf")
def print_acf(context: Context, x: Vector, digits: int = 3) -> Invisible:
    """Show the value at each lag."""
    kind, series = ("".join(text_items(member(x, name))) for name in ("type", "series"))
    if kind not in _TYPES:
        raise RxError("'x' must come from acf() or pacf()")
    heights = as_floats(as_vector(member(x, "acf")))
    heights = heights if kind == "covariance" else heights.round(digits)
    context.write(f"\n{_TYPES[kind][1]} of series ‘{series}’, by lag\n\n")
    lags = text_items(context.call("format", member(x, "lag"), digits=3))
    show(context, doubles(heights, map(str.strip, lags)), style_with(context, digits))
    return Invisible(x)


@builtin("Box.test")
def box_test(
    context: Context,
    x: Numbers,
    lag: int = 1,
    type: Literal["Box-Pierce", "Ljung-Box"] = "Box-Pierce",
    fitdf: int = 0,
) -> Vector:
    """Test whether the first few autocorrelations are all zero.

    > Box.test(cars$dist, lag = 2, type = "Ljung-Box")$parameter
    df
     2
    """
    n = len(series := _series(x))
    if not 0 <= fitdf < lag < n:
        raise RxError("'lag' must be more than 'fitdf', and less than the length of the series")
    weights = n if type == "Box-Pierce" else n * (n + 2) / (n - np.arange(1, lag + 1))
    statistic = float(np.sum(weights * autocorrelation.autocorrelations(series, lag)[1:] ** 2))
    return htest(
        statistic={"X-squared": statistic},
        parameter={"df": float(lag - fitdf)},
        p_value=CHI_SQUARED.at(statistic, lag - fitdf, lower=False),
        method="Box-Pierce test" if type == "Box-Pierce" else "Box-Ljung test",
        data_name=data_name(context, "x"),
    )


def _series(x: Vector) -> Floats:
    if len(x) < 2 or len(x) != row_count(x) or not np.isfinite(numbers := as_floats(x)).all():
        raise RxError("'x' must be one series of two or more numbers, with no missing values")
    return numbers


@builtin("lag", generic=True)
def lag(x: Vector, k: int = 1) -> Vector:
    """Shift a series' time base by k. The values stay where they are: `dplyr::lag` moves them.

    > attr(stats::lag(c(3, 5, 8), 1), "tsp")
    [1] 0 2 1
    """
    if "tsp" not in x.attrs:
        advise("stats::lag() moves no values, only their time base; did you mean dplyr::lag()?")
    start, end, frequency = as_floats(x.attr("tsp") or doubles([1, row_count(x), 1]))
    return x.with_attr("tsp", doubles([start - k / frequency, end - k / frequency, frequency]))
