"""Measures of centre and spread, and sample quantiles."""

import math

import numpy as np

from formula_repl.digits import format_number, format_numbers
from formula_repl.errors import RxError
from formula_repl.library.base.vectors.totals import present
from formula_repl.numerics import order_statistics
from formula_repl.numerics.sums import total, variance
from formula_repl.runtime.builtins.converters import Doubles, Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.values.coerce import as_floats, as_kind, describe
from formula_repl.values.core import (
    NULL,
    Floats,
    Value,
    Vector,
    doubles,
    doubles_or_na,
    na_vector,
    scalar,
)
from formula_repl.values.extract import element_attributes

# How far outside [0, 1] rounding may push a probability.
_SLACK = 100 * np.finfo(float).eps


def known_numbers(x: Vector, na_rm: bool) -> Floats | None:
    """The numbers to summarise, or None when there are none or an NA makes the answer NA."""
    known = present(x, na_rm)
    return None if known is None or not len(known) or known.missing().any() else as_floats(known)


@builtin("sd", generic=True)
def sd(x: Numbers, na_rm: bool = False) -> Vector:
    """The standard deviation, with divisor n - 1.

    > sd(c(2, 4, 6))
    [1] 2
    """
    numbers = known_numbers(x, na_rm)
    if numbers is None or len(numbers) < 2:
        return na_vector("double")
    return scalar(math.sqrt(variance(numbers)))


@builtin("median", "median.default", generic=True)
def median(x: Value, na_rm: bool = False) -> Value:
    """The middle value, or the average of the middle two.

    > median(c(1, 3, 4, 90))
    [1] 3.5
    """
    if x is NULL:
        return NULL
    if not (isinstance(x, Vector) and x.is_numeric):
        raise RxError("need numeric data", hint=f"median() was given {describe(x)}.")
    if (numbers := known_numbers(x, na_rm)) is None:
        return na_vector(x.kind).with_attrs(element_attributes(x))
    middle = scalar(order_statistics.median(numbers))
    return (as_kind(middle, x.kind) if len(numbers) % 2 else middle).with_attrs(
        element_attributes(x)
    )


@builtin("quantile", "quantile.default", generic=True)
def quantile(
    x: Numbers,
    probs: Doubles | None = None,
    na_rm: bool = False,
    names: bool = True,
    type: int = 7,
    digits: int = 7,
) -> Vector:
    """The values below which given shares of x lie: by default, the extremes and quartiles.

    `type` picks one of the nine definitions of Hyndman and Fan.

    > quantile(1:9, c(0.1, 0.5))
    10% 50%
    1.8 5.0
    """
    probs = np.linspace(0, 1, 5) if probs is None else probs
    if ((probs < -_SLACK) | (probs > 1 + _SLACK)).any():
        raise RxError("'probs' outside [0,1]")
    if not 1 <= type <= 9:
        raise RxError("'type' must be a whole number from 1 to 9")
    if not na_rm and x.missing().any():
        raise RxError("missing values and NaN's not allowed if 'na.rm' is FALSE")
    probs, asked = np.clip(probs, 0, 1), ~np.isnan(probs)
    values = np.full(len(probs), np.nan)
    if (numbers := known_numbers(x, na_rm)) is not None:
        values[asked] = order_statistics.quantiles_of_type(numbers, probs[asked], type)
    result = doubles_or_na(values).with_attrs(element_attributes(x))
    return result.with_names(_percentages(probs, digits)) if names and len(probs) else result


@builtin("IQR", generic=True)
def iqr(x: Numbers, na_rm: bool = False, type: int = 7) -> Vector:
    """The distance between the quartiles.

    > IQR(1:9)
    [1] 4
    """
    quartiles = quantile(x, np.array([0.25, 0.75]), na_rm, names=False, type=type)
    return doubles_or_na(np.diff(as_floats(quartiles)))


@builtin("fivenum")
def fivenum(x: Numbers, na_rm: bool = True) -> Vector:
    """The minimum, lower hinge, median, upper hinge and maximum.

    > fivenum(1:6)
    [1] 1.0 2.0 3.5 5.0 6.0
    """
    if (numbers := known_numbers(x, na_rm)) is None:
        return na_vector("logical", 5)
    names = x.name_vector
    if names is not None:
        places = order_statistics.five_numbers(np.arange(len(numbers), dtype=float))
        names = names.take(np.argsort(as_floats(x), kind="stable")[places.astype(int)])
    return doubles(order_statistics.five_numbers(numbers), names)


@builtin("mad")
def mad(
    x: Numbers,
    center: Doubles | None = None,
    constant: float = 1.4826,
    na_rm: bool = False,
    low: bool = False,
    high: bool = False,
) -> Vector:
    """The median distance from the median, scaled to estimate a normal standard deviation.

    > mad(c(1, 2, 4, 8))
    [1] 2.2239
    """
    if low and high:
        raise RxError("'low' and 'high' cannot be both TRUE")
    if (numbers := known_numbers(x, na_rm)) is None:
        return na_vector("double")
    if center is not None and len(center) not in (1, len(numbers)):
        raise RxError("'center' must be one number, or one for each element of 'x'")
    distances = np.abs(numbers - (order_statistics.median(numbers) if center is None else center))
    if np.isnan(distances).any():
        return na_vector("double")
    if low or high:
        return scalar(constant * np.sort(distances)[(len(distances) - low) // 2])
    return scalar(constant * order_statistics.median(distances))


@builtin("weighted.mean", generic=True)
def weighted_mean(x: Numbers, w: Doubles | None = None, *, na_rm: bool = False) -> Vector:
    """Average x, counting each element w times.

    > weighted.mean(c(1, 4), c(2, 1))
    [1] 2
    """
    weights = np.ones(len(x)) if w is None else w
    if len(weights) != len(x):
        raise RxError("'x' and 'w' must have the same length")
    counted = (weights != 0) & ~(x.missing() & na_rm)
    x, weights = x.take(counted), weights[counted]
    if x.na is not None or np.isnan(weights).any():
        return na_vector("double")
    return scalar(float(np.divide(total(as_floats(x) * weights), total(weights))))


def _percentages(probs: Floats, digits: int) -> list[str]:
    if not 1 <= digits <= 22:
        raise RxError("'digits' must be from 1 to 22")
    percents = [None if math.isnan(p) else 100 * p for p in probs.tolist()]
    if len(percents) < 100:
        texts = [format_number(percent, digits, scipen=100) for percent in percents]
    else:
        texts = format_numbers(percents, digits, 0, 0)
    return [
        "" if p is None else f"{text.strip()}%" for p, text in zip(percents, texts, strict=True)
    ]
