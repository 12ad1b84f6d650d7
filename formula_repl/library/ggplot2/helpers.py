"""Small functions that are handed to stats and facets."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.converters import Doubles
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import Floats, Value, Vector, doubles_or_na, list_of, strings
from formula_repl.values.frame import Frame


@builtin("mean_se", "mean_sdl")
def mean_and_spread(context: Context, x: Doubles, mult: float | None = None) -> Frame:
    """The mean, give or take one standard error; for mean_sdl, two standard deviations.

    > mean_se(1:4)
        y     ymin     ymax
    1 2.5 1.854503 3.145497
    """
    x, is_se = _present(x), context.name == "mean_se"
    spread = _number(context.call("sd", x)) / (np.sqrt(len(x)) if is_se else 1)
    reach = spread * ((1 if is_se else 2) if mult is None else mult)
    return _interval(x.mean(), x.mean() - reach, x.mean() + reach)


@builtin("mean_cl_normal")
def mean_cl_normal(context: Context, x: Doubles, conf_int: float = 0.95) -> Frame:
    """The mean and its t interval.

    > p <- ggplot(iris, aes(Species, Petal.Width)) + stat_summary(fun.data = mean_cl_normal)
    """
    x = _present(x)
    quantile = _number(context.call("qt", (1 + conf_int) / 2, len(x) - 1))
    reach = quantile * _number(context.call("sd", x)) / np.sqrt(len(x))
    return _interval(x.mean(), x.mean() - reach, x.mean() + reach)


@builtin("mean_cl_boot")
def mean_cl_boot(context: Context, x: Doubles, conf_int: float = 0.95, B: int = 1000) -> Frame:
    """The mean, and the percentile interval of the means of B resamples.

    > set.seed(1); mean_cl_boot(cars$dist)
          y    ymin   ymax
    1 42.98 35.9195 50.222
    """
    if len(x := _present(x)) < 2:
        return _interval(x.mean(), np.nan, np.nan)
    draws = (as_vector(context.call("sample.int", len(x), replace=True)).data for _ in range(B))
    means = np.array([x[rows - 1].mean() for rows in draws])
    shares = np.array([1 - conf_int, 1 + conf_int]) / 2
    return _interval(x.mean(), *as_floats(as_vector(context.call("quantile", means, shares))))


@builtin("median_hilow")
def median_hilow(context: Context, x: Doubles, conf_int: float = 0.95) -> Frame:
    """The median, and the quantiles that enclose a share of the values.

    > p <- ggplot(iris, aes(Species, Petal.Width)) + stat_summary(fun.data = median_hilow)
    """
    shares = np.array([0.5, (1 - conf_int) / 2, (1 + conf_int) / 2])
    return _interval(*as_floats(as_vector(context.call("quantile", _present(x), shares))))


@builtin("label_value", "label_both")
def label_facets(context: Context, labels: Vector, *, sep: str = ": ") -> Vector:
    """Head each facet with its value, or with its variable's name too.

    > label_both(list(cyl = c(4, 6)))[[1]]
    [1] "cyl: 4" "cyl: 6"
    """
    names = labels.names or [""] * len(labels)
    heads = [name + sep if context.name == "label_both" else "" for name in names]
    texts = (text_items(labels.element(place)) for place in range(len(labels)))
    return list_of(strings(head + t for t in own) for head, own in zip(heads, texts, strict=True))


@builtin("as_labeller")
def as_labeller(x: Vector) -> Vector:
    """Head facets with other words, given as a named vector.

    > p <- ggplot(mtcars) + facet_wrap(~ am, labeller = as_labeller(c("0" = "automatic")))
    """
    return x


def _present(x: Floats) -> Floats:
    if np.isnan(x).all():
        raise RxError("there are no values to summarise")
    return x[~np.isnan(x)]


def _number(value: Value) -> float:
    return float(as_floats(as_vector(value))[0])


def _interval(*numbers: float) -> Frame:
    return Frame(("y", "ymin", "ymax"), (doubles_or_na(np.array([n])) for n in numbers))
