"""The classical tests of one, two or several samples."""

import math

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.arguments.drawn_data import draws_data
from formula_repl.library.stats.descriptive.correlation import Use
from formula_repl.library.stats.tests.htest import (
    complete_pairs,
    data_name,
    formula_columns,
    numeric_sample,
    several_groups,
    without_missing,
)
from formula_repl.models.classical import normal_tests, rank_tests
from formula_repl.models.classical.htest import Alternative, Question, htest, require_observations
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.numerics.arrays import greatest, least
from formula_repl.numerics.descriptive.association import Method
from formula_repl.numerics.distributions.null_distributions import shapiro_wilk
from formula_repl.numerics.sums import variance
from formula_repl.runtime.builtins.converters import Dots, Doubles, NoEffect
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Floats, Value, Vector, doubles_or_na
from formula_repl.values.environment import Function, Promise
from formula_repl.values.factor import Factor
from formula_repl.values.language import Formula
from formula_repl.values.record import LazyList


@builtin("t.test", "t.test.default", generic=True)
def t_test(
    context: Context,
    x: Doubles,
    y: Doubles | None = None,
    alternative: Alternative = "two.sided",
    mu: float = 0,
    paired: bool = False,
    var_equal: bool = False,
    conf_level: float = 0.95,
) -> Vector:
    """Test whether a mean, or the difference between two, is `mu`.

    Two groups may also be given as a formula: t.test(response ~ group, data).

    > t.test(len ~ supp, data = ToothGrowth)$p.value
    [1] 0.06063451
    """
    question = Question(data_name(context, "x", "y"), alternative, conf_level)
    x, y = _samples(x, y, paired)
    if y is None:
        return normal_tests.one_sample_t(x, mu, question, paired=paired)
    return normal_tests.two_sample_t(x, y, mu, question, pooled=var_equal)


@builtin("wilcox.test", "wilcox.test.default", generic=True)
def wilcox_test(
    context: Context,
    x: Doubles,
    y: Doubles | None = None,
    alternative: Alternative = "two.sided",
    mu: float = 0,
    paired: bool = False,
    exact: bool | None = None,
    correct: bool = True,
    conf_int: bool = False,
    conf_level: float = 0.95,
) -> Vector:
    """Test a location, or a shift between two samples, by ranks.

    > wilcox.test(c(1, 3, 4, 6), c(5, 7, 8, 9))$p.value
    [1] 0.05714286
    """
    question = Question(data_name(context, "x", "y"), alternative, conf_level)
    x, y = _samples(x, y, paired)
    require_observations("x", x)
    require_observations("y", x if y is None else y)
    test = rank_tests.Wilcoxon(x, y, float(mu), question, correct)
    return test.test(exact, interval=conf_int, paired=paired)


def _samples(x: Floats, y: Floats | None, paired: bool) -> tuple[Floats, Floats | None]:
    """Without NA. Pairs become one sample of differences."""
    if paired:
        return np.subtract(*complete_pairs(x, y)), None
    return without_missing(x), None if y is None else without_missing(y)


@builtin("var.test", "var.test.default", generic=True)
def var_test(
    context: Context,
    x: Doubles | LinearFit,
    y: Doubles | LinearFit,
    ratio: float = 1,
    alternative: Alternative = "two.sided",
    conf_level: float = 0.95,
) -> Vector:
    """Test whether the variances of two normal samples stand in a given ratio.

    > var.test(len ~ supp, data = ToothGrowth)$p.value
    [1] 0.2331433
    """
    if not 0 < ratio < math.inf:
        raise RxError("'ratio' must be a single positive number")
    question = Question(data_name(context, "x", "y"), alternative, conf_level)
    (first, df_first), (second, df_second) = _variance_and_df("x", x), _variance_and_df("y", y)
    return normal_tests.variance_ratio_test((first, second), (df_first, df_second), ratio, question)


def _variance_and_df(name: str, sample: Floats | LinearFit) -> tuple[float, int]:
    if isinstance(sample, np.ndarray):
        require_observations(name, finite := sample[np.isfinite(sample)], 2)
        return variance(finite), len(finite) - 1
    return sample.sigma**2, sample.df_residual


@builtin("cor.test", "cor.test.default", generic=True)
def cor_test(
    context: Context,
    x: Doubles,
    y: Doubles,
    alternative: Alternative = "two.sided",
    method: Method = "pearson",
    exact: bool | None = None,
    conf_level: float = 0.95,
    continuity: bool = False,
    *,
    use: NoEffect[Use | None] = None,
) -> Vector:
    """Test whether two variables are correlated. Incomplete pairs are left out, whatever `use` is.

    > cor.test(cars$speed, cars$dist)$p.value
    [1] 1.489836e-12
    """
    x, y = complete_pairs(x, y)
    if len(x) < (3 if method == "pearson" else 2):
        raise RxError("not enough finite observations")
    question = Question(data_name(context, "x", "y"), alternative, conf_level)
    if method == "pearson":
        result = normal_tests.pearson_test(x, y, question)
    else:
        test = rank_tests.kendall_test if method == "kendall" else rank_tests.spearman_test
        result = test(x, y, question, exact, continuity)
    if _is_constant(x) or _is_constant(y):
        warn("the standard deviation is zero")
        parts = zip(result.names or (), map(_nan_as_na, result.data), strict=True)
        return LazyList(dict(parts), result.classes)
    return result


def _is_constant(x: Floats) -> bool:
    return greatest(x) - least(x) == 0


def _nan_as_na(part: Value) -> Value:
    if isinstance(part, Vector) and part.kind == "double":
        return doubles_or_na(part.data).with_attrs(part.attrs)
    return part


@builtin("kruskal.test", "kruskal.test.default", generic=True)
def kruskal_test(context: Context, x: Vector, g: Factor | None = None) -> Vector:
    """Test by ranks whether several groups have the same location.

    > kruskal.test(weight ~ group, data = PlantGrowth)$p.value
    [1] 0.01842376
    """
    x = x.bare() if x.inherits("ordered") else x
    return rank_tests.kruskal_test(several_groups(x, g), data_name(context, "x", "g"))


@builtin("bartlett.test", "bartlett.test.default", generic=True)
def bartlett_test(context: Context, x: Vector, g: Factor | None = None) -> Vector:
    """Test whether several normal groups have the same variance.

    > bartlett.test(weight ~ group, data = PlantGrowth)$p.value
    [1] 0.2370968
    """
    return normal_tests.bartlett_test(several_groups(x, g), data_name(context, "x", "g"))


@builtin("fligner.test", "fligner.test.default", generic=True)
def fligner_test(context: Context, x: Vector, g: Factor | None = None) -> Vector:
    """Test by ranks whether several groups have the same spread.

    > round(fligner.test(len ~ dose, data = ToothGrowth)$p.value, 4)
    [1] 0.4996
    """
    return rank_tests.fligner_test(several_groups(x, g), data_name(context, "x", "g"))


@builtin("oneway.test")
@draws_data(times=2, uses=2)
def oneway_test(
    context: Context,
    formula: Formula,
    data: Value | None = None,
    subset: Promise | None = None,
    na_action: Value | None = None,
    var_equal: bool = False,
) -> Vector:
    """Test whether several groups have the same mean, by default allowing unequal variances.

    > oneway.test(weight ~ group, data = PlantGrowth)$p.value
    [1] 0.01739282
    """
    columns = formula_columns(context, formula, data, subset, na_action)
    if formula.response is None or len(columns) < 2:
        raise RxError("'formula' missing or incorrect", hint="Write it as response ~ group.")
    (response, *factors), (first, *others) = columns.values(), columns
    groups = several_groups(response, Factor.from_value(context.call("interaction", *factors)))
    return normal_tests.one_way_test(groups, f"{first} and {' + '.join(others)}", pooled=var_equal)


@builtin("shapiro.test")
def shapiro_test(context: Context, x: Doubles) -> Vector:
    """Test whether a sample of 3 to 5000 numbers could come from a normal distribution.

    > shapiro.test(cars$dist)$p.value
    [1] 0.03909968
    """
    x = without_missing(x)
    if not 3 <= len(x) <= 5000:
        raise RxError("sample size must be between 3 and 5000")
    if _is_constant(x):
        raise RxError("all 'x' values are identical")
    w, p_value = shapiro_wilk(x)
    return htest(
        statistic={"W": w},
        p_value=p_value,
        method="Shapiro-Wilk normality test",
        data_name=data_name(context, "x"),
    )


@builtin("ks.test", "ks.test.default", generic=True)
def ks_test(
    context: Context,
    x: Doubles,
    y: Doubles | Function,
    dots: Dots,
    alternative: Alternative = "two.sided",
    exact: bool | None = None,
) -> Vector:
    """Compare a sample with another, or with a distribution function and its parameters.

    > ks.test(c(-1.2, 0.3, 0.8, 2.5), "pnorm", mean = 1)$statistic
            D
    0.3292597
    """
    x = without_missing(x)
    require_observations("x", x)
    if isinstance(y, Function):
        function = y

        def cdf(points: Floats) -> Floats:
            shares = context.call_with(function, [(None, points), *dots])
            if len(shares) != len(points):
                raise RxError("'y' must give one probability for each value of 'x'")
            return numeric_sample(shares, "the result of 'y'")

        return rank_tests.one_sample_ks(
            x, cdf, Question(data_name(context, "x"), alternative), exact
        )
    if len(dots):
        raise RxError("further arguments are for a distribution function, but 'y' is a sample")
    y = without_missing(y)
    require_observations("y", y)
    return rank_tests.two_sample_ks(
        x, y, Question(data_name(context, "x", "y"), alternative), exact
    )
