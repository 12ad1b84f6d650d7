"""Measures of centre and spread, and sample quantiles."""

import math

import numpy as np

from formula_repl.digits import format_number, format_numbers
from formula_repl.errors import RxError
from formula_repl.numerics import sums
from formula_repl.numerics.arrays import has_nan
from formula_repl.numerics.descriptive import order_statistics
from formula_repl.numerics.descriptive.order_statistics import medians, quantiles_by_segment
from formula_repl.runtime.builtins.converters import Doubles, Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.values.arithmetic import map_numbers
from formula_repl.values.coerce import as_floats, as_kind, describe
from formula_repl.values.core import (
    NULL,
    Floats,
    Value,
    Vector,
    doubles,
    doubles_or_na,
    masked,
    na_vector,
)
from formula_repl.values.extract import element_attributes
from formula_repl.values.held import Held, complete_numbers, is_doubles, is_numbers
from formula_repl.values.segmented import Known, reduction, segments_of
from formula_repl.values.times import is_moment

# How far outside [0, 1] rounding may push a probability.
_SLACK = 100 * np.finfo(float).eps


def known_numbers(x: Vector, na_rm: bool) -> Floats | None:
    """The numbers to summarise, or None when there are none or an NA makes the answer NA."""
    known = Known.of(x, na_rm, nan_is_na=True)
    return as_floats(known.values) if known.unknown is None and len(known.values) else None


def variances(x: Vector, na_rm: bool) -> Vector:
    known = Known.of(x, na_rm, nan_is_na=True).with_at_least(2)
    return known.summaries("double", known.segments.variances(as_floats(known.values)))


def quick_variance(x: Held) -> Held | None:
    if not is_numbers(x) or "dim" in x.attrs:
        return None
    return result if (result := sums.variance(as_floats(x))) == result else None


def _quick_sd(x: Held, na_rm: Held = False) -> Held | None:
    variance = quick_variance(complete_numbers(x, na_rm))
    return None if variance is None else math.sqrt(variance)


@builtin("sd", generic=True, quick=_quick_sd)
@reduction
def sd(x: Numbers, na_rm: bool = False) -> Vector:
    """The standard deviation, with divisor n - 1.

    > sd(c(2, 4, 6))
    [1] 2
    """
    return map_numbers(np.sqrt, variances(x, na_rm))


def _quick_median(x: Held, na_rm: Held = False) -> Held | None:
    if (x := complete_numbers(x, na_rm)) is None or x.kind == "logical" or not len(x.data):
        return None
    if x.kind == "double":
        return None if has_nan(x.data) else order_statistics.median(x.data)
    middle = order_statistics.median(x.data)
    return int(middle) if len(x.data) % 2 else middle


@builtin("median", "median.default", generic=True, quick=_quick_median)
@reduction
def median(x: Value, na_rm: bool = False) -> Value:
    """The middle value, or the average of the middle two.

    > median(c(1, 3, 4, 90))
    [1] 3.5
    """
    if x is NULL:
        return NULL
    if not (isinstance(x, Vector) and x.is_numeric):
        raise RxError("need numeric data", hint=f"median() was given {describe(x)}.")
    known = Known.of(x, na_rm, nan_is_na=True).with_at_least(1)
    middles = known.summaries("double", medians(as_floats(known.values), known.segments))
    # Only an average of two can turn whole numbers into doubles.
    if x.kind != "double" and ((known.segments.counts % 2 == 1) | middles.missing()).all():
        middles = as_kind(middles, x.kind)
    return middles.with_attrs(element_attributes(x))


@builtin("quantile", "quantile.default", generic=True)
@reduction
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
    known, segments, _ = Known.of(x, na_rm=True)
    values = np.full((segments.size, len(probs)), np.nan)
    values[:, asked] = quantiles_by_segment(as_floats(known), segments, probs[asked], type)
    result = doubles_or_na(values.ravel()).with_attrs(element_attributes(x))
    if not names or not len(probs):
        return result
    return result.with_names(_percentages(probs, digits) * segments.size)


@builtin("IQR", generic=True)
@reduction
def iqr(x: Numbers, na_rm: bool = False, type: int = 7) -> Vector:
    """The distance between the quartiles.

    > IQR(1:9)
    [1] 4
    """
    quartiles = quantile(x, np.array([0.25, 0.75]), na_rm, names=False, type=type)
    return doubles_or_na(quartiles.data[1::2] - quartiles.data[::2])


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
@reduction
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
    known = Known.of(x, na_rm, nan_is_na=True).with_at_least(1)
    numbers, segments = as_floats(known.values), known.segments
    if center is None:
        center = segments.spread(medians(numbers, segments))
    elif len(center) not in (1, len(numbers)):
        raise RxError("'center' must be one number, or one for each element of 'x'")
    distances = np.abs(numbers - center)
    if low or high:
        places = (segments.counts - 1 if low else segments.counts) // 2
        middles = segments.order_statistics(distances, places[:, None])[:, 0]
    else:
        middles = medians(distances, segments)
    middles[segments.count(np.isnan(distances)) > 0] = np.nan
    return doubles_or_na(known.summaries("double", constant * middles).data)


def _quick_weighted_mean(x: Held, w: Held) -> Held | None:
    if not (is_doubles(x) and is_doubles(w) and len(x.data) == len(w.data)):
        return None
    top, bottom = sums.total(x.data * w.data), sums.total(w.data)
    return top / bottom if bottom and math.isfinite(top) and math.isfinite(bottom) else None


@builtin("weighted.mean", generic=True, quick=_quick_weighted_mean)
@reduction
def weighted_mean(x: Numbers, w: Doubles | None = None, *, na_rm: bool = False) -> Vector:
    """Average x, counting each element w times.

    > weighted.mean(c(1, 4), c(2, 1))
    [1] 2
    """
    weights = np.ones(len(x)) if w is None else w
    if len(weights) != len(x):
        raise RxError("'x' and 'w' must have the same length")
    attrs = element_attributes(x) if is_moment(x) or x.inherits("difftime") else {}
    counted = (weights != 0) & ~(x.missing() & na_rm)
    segments = segments_of(x).where(counted)
    x, weights = x.take(counted), weights[counted]
    unknown = segments.count(np.isnan(weights) if x.na is None else np.isnan(weights) | x.na) > 0
    means = segments.totals(as_floats(x) * weights) / segments.totals(weights)
    return masked("double", means, unknown, attrs)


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
