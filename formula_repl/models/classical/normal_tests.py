"""Tests of means, variances and correlations that assume normal data."""

import math
import sys

import numpy as np

from formula_repl.errors import RxError
from formula_repl.models.classical.htest import Question, htest, require_observations
from formula_repl.numerics.descriptive.association import correlation
from formula_repl.numerics.distributions.laws import CHI_SQUARED, FISHER, NORMAL, STUDENT
from formula_repl.numerics.sums import mean, variance
from formula_repl.values.core import Floats, Vector


def one_sample_t(x: Floats, mu: float, question: Question, *, paired: bool = False) -> Vector:
    """For a paired test, x holds the differences."""
    require_observations("x", x, 2)
    return _t_test(
        "Paired t-test" if paired else "One Sample t-test",
        {"mean difference" if paired else "mean of x": mean(x)},
        {"mean difference" if paired else "mean": mu},
        math.sqrt(variance(x) / len(x)),
        len(x) - 1,
        question,
    )


def two_sample_t(x: Floats, y: Floats, mu: float, question: Question, *, pooled: bool) -> Vector:
    require_observations("x", x, 1 if pooled else 2)
    require_observations("y", y, 1 if pooled else 2)
    if pooled:
        df: float = len(x) + len(y) - 2
        if df == 0:
            raise RxError("not enough observations")
        squared_error = pooled_variance([x, y]) * (1 / len(x) + 1 / len(y))
    else:
        first, second = variance(x) / len(x), variance(y) / len(y)
        squared_error = first + second
        spread = first * first / (len(x) - 1) + second * second / (len(y) - 1)
        df = np.float64(squared_error * squared_error) / spread
    return _t_test(
        f"{'' if pooled else 'Welch'} Two Sample t-test",
        {"mean of x": mean(x), "mean of y": mean(y)},
        {"difference in means": mu},
        math.sqrt(squared_error),
        df,
        question,
    )


def _t_test(
    method: str,
    means: dict[str, float],
    null: dict[str, float],
    error: float,
    df: float,
    question: Question,
) -> Vector:
    first, *others = means.values()
    if math.isnan(error):
        raise RxError("the data have infinite values")
    if error <= 10 * sys.float_info.epsilon * max(map(abs, means.values())):
        raise RxError("data are essentially constant")
    estimate, (mu,) = first - sum(others), null.values()
    t, share = (estimate - mu) / error, question.tail_share

    def interval() -> Vector:
        margin = STUDENT.point(share, df, lower=False) * error
        return question.interval(estimate - margin, estimate + margin)

    return htest(
        statistic={"t": t},
        parameter={"df": float(df)},
        p_value=question.p_value_under(STUDENT, t, df),
        conf_int=interval,
        estimate=means,
        null_value={name: float(mu) for name in null},
        stderr=error,
        alternative=question.alternative,
        method=method,
        data_name=question.data_name,
    )


def pooled_variance(groups: list[Floats]) -> float:
    squares = sum((len(group) - 1) * variance(group) for group in groups if len(group) > 1)
    return float(np.divide(squares, sum(len(group) - 1 for group in groups)))


def variance_ratio_test(
    variances: tuple[float, float], df: tuple[int, int], ratio: float, question: Question
) -> Vector:
    estimate, share = float(np.divide(*variances)), question.tail_share

    def interval() -> Vector:
        ends = (np.divide(estimate, FISHER.point(share, *df, lower=side)) for side in (False, True))
        low, high = map(float, ends)
        return question.interval(low, high, (0, math.inf))

    return htest(
        statistic={"F": estimate / ratio},
        parameter={"num df": df[0], "denom df": df[1]},
        p_value=question.p_value_under(FISHER, estimate / ratio, *df),
        conf_int=interval,
        estimate={"ratio of variances": estimate},
        null_value={"ratio of variances": float(ratio)},
        alternative=question.alternative,
        method="F test to compare two variances",
        data_name=question.data_name,
    )


def bartlett_test(groups: list[Floats], data_name: str) -> Vector:
    sizes, variances = _sizes_and_variances(groups)
    df, k = sizes - 1, len(groups)
    excess = df.sum() * np.log(pooled_variance(groups)) - df @ np.log(variances)
    statistic = excess / (1 + ((1 / df).sum() - 1 / df.sum()) / (3 * (k - 1)))
    return htest(
        statistic={"Bartlett's K-squared": statistic},
        parameter={"df": k - 1.0},
        p_value=CHI_SQUARED.at(statistic, k - 1, lower=False),
        data_name=data_name,
        method="Bartlett test of homogeneity of variances",
    )


def one_way_test(groups: list[Floats], data_name: str, *, pooled: bool) -> Vector:
    """The F test of equal means, or Welch's (1951) where the variances may differ."""
    (sizes, variances), k = _sizes_and_variances(groups), len(groups)
    means = np.array([mean(group) for group in groups])
    weights = sizes / (pooled_variance(groups) if pooled else variances)
    statistic = weights @ (means - weights @ means / weights.sum()) ** 2 / (k - 1)
    df = sizes.sum() - k
    if not pooled:
        unevenness = ((1 - weights / weights.sum()) ** 2 / (sizes - 1)).sum() / (k * k - 1)
        statistic, df = statistic / (1 + 2 * (k - 2) * unevenness), 1 / (3 * unevenness)
    return htest(
        statistic={"F": statistic},
        parameter={"num df": k - 1, "denom df": df},
        p_value=FISHER.at(statistic, k - 1, df, lower=False),
        method="One-way analysis of means" + ("" if pooled else " (not assuming equal variances)"),
        data_name=data_name,
    )


def _sizes_and_variances(groups: list[Floats]) -> tuple[Floats, Floats]:
    if min(map(len, groups)) < 2:
        raise RxError("there must be at least 2 observations in each group")
    return np.array([len(g) for g in groups], float), np.array([variance(g) for g in groups])


def pearson_test(x: Floats, y: Floats, question: Question) -> Vector:
    r, df = correlation(x, y), len(x) - 2
    t = np.sqrt(df) * r / np.sqrt(1 - r * r)
    share = question.tail_share

    def interval() -> Vector:
        margin = NORMAL.point(share, 0, 1, lower=False) / math.sqrt(df - 1)
        low, high = np.tanh(np.arctanh(r) + np.array([-margin, margin]))
        return question.interval(low, high, (-1, 1))

    return htest(
        statistic={"t": t},
        parameter={"df": df},
        p_value=question.p_value_under(STUDENT, t, df),
        estimate={"cor": r},
        null_value={"correlation": 0.0},
        alternative=question.alternative,
        method="Pearson's product-moment correlation",
        data_name=question.data_name,
        **({"conf_int": interval} if df > 1 else {}),
    )
