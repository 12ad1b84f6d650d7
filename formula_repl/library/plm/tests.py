"""Tests that choose between panel models, and that check their errors."""

import math
from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.arguments.estimates import CovarianceSource
from formula_repl.library.arguments.fits import fit_from
from formula_repl.library.plm.fitting import summary_plm
from formula_repl.models.classical.htest import htest
from formula_repl.models.diagnostics.serial_correlation import breusch_godfrey
from formula_repl.models.families.panel.packages import plm_inference
from formula_repl.models.families.panel.packages.plm import Direction, PlmFit
from formula_repl.models.families.panel.packages.plm_inference import reported
from formula_repl.models.statistic import ChiSquareTest
from formula_repl.numerics.distributions.tails import normal_two_sided
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.values.core import Value, Vector
from formula_repl.values.environment import LazyDots
from formula_repl.values.language import is_formula

_EFFECTS = {"individual": "individual", "time": "time", "twoways": "two-ways"}


def _fit(context: Context, x: Value, dots: LazyDots, model: str) -> PlmFit:
    """A fit as it is, or one made from a formula and the further arguments."""
    if is_formula(x):
        given = [(name, promise) for name, promise in dots]
        kind = [] if any(name == "model" for name, _ in given) else [("model", model)]
        x = context.call_with("plm", [(None, x), *given, *kind])
    elif len(dots):
        raise RxError(f"{context.name}() takes further arguments only with a formula")
    return fit_from(context, x, PlmFit)


def _pair(context: Context, x: Value, dots: LazyDots, models: tuple[str, str]) -> list[PlmFit]:
    if is_formula(x):
        return [_fit(context, x, dots, model) for model in models]
    if len(dots) != 1:
        raise RxError(f"{context.name}() needs two fits, or a formula and its data")
    return [
        fit_from(context, fit, PlmFit) for fit in (x, *(promise.force() for _, promise in dots))
    ]


@builtin("phtest")
def phtest(context: Context, x: Value, *, dots: LazyDots) -> Vector:
    """Hausman's test that two fits, such as a within and a random one, estimate the same slopes.

    > d <- transform(expand.grid(t = 1:4, id = 1:8), y = mtcars$mpg, x = mtcars$wt)
    > phtest(y ~ x, d, index = c("id", "t"))$p.value[[1]]
    [1] 0.5018792
    """
    first, second = _pair(context, x, dots, ("within", "random"))
    test = plm_inference.hausman(first.estimates, second.estimates)
    return reported(first, test, "Hausman Test", "one model is inconsistent")


@builtin("pFtest")
def pftest(context: Context, x: Value, *, dots: LazyDots) -> Vector:
    """The F test of the fixed effects, from a within fit and a pooled one.

    > d <- transform(expand.grid(t = 1:4, id = 1:8), y = mtcars$mpg, x = mtcars$wt)
    > pFtest(y ~ x, d, index = c("id", "t"))$p.value[[1]]
    [1] 4.540492e-05
    """
    within, pooled = _pair(context, x, dots, ("within", "pooling"))
    title = f"F test for {within.setting.direction} effects"
    return reported(
        within, plm_inference.effects_test(within, pooled), title, "significant effects"
    )


@builtin("plmtest")
def plmtest(
    context: Context,
    x: Value,
    *,
    dots: LazyDots,
    effect: Direction = "individual",
    type: Literal["honda", "bp", "kw"] = "honda",
) -> Vector:
    """Lagrange multiplier tests for random effects: Honda's, Breusch and Pagan's, King and Wu's.

    > d <- transform(expand.grid(t = 1:4, id = 1:8), y = mtcars$mpg, x = mtcars$wt)
    > plmtest(y ~ x, d, index = c("id", "t"))$p.value[[1]]
    [1] 1.570833e-05
    """
    fit = _fit(context, x, dots, "pooling")
    if fit.setting.kind != "pooling":
        fit = fit_from(context, context.call("update", fit, model="pooling"), PlmFit)
    statistics, pairs = np.array(
        [plm_inference.honda(fit.residuals, g) for g in fit.shape.along(effect)]
    ).T
    authors = {"honda": "Honda", "bp": "Breusch-Pagan", "kw": "King and Wu"}[type]
    which = "" if effect == "individual" else f"{_EFFECTS[effect]} effects "
    title = f"Lagrange Multiplier Test - {which}({authors})"
    if type == "bp":
        test = ChiSquareTest(float(statistics @ statistics), len(statistics))
        return reported(fit, test, title, "significant effects")
    shares = pairs / pairs.sum() if type == "kw" else np.full(len(pairs), 1 / len(pairs))
    z = float(statistics @ np.sqrt(shares))
    return _normal(
        fit, {"normal": z}, math.erfc(z / math.sqrt(2)) / 2, title, "significant effects"
    )


@builtin("pbgtest")
def pbgtest(
    context: Context,
    x: Value,
    *,
    dots: LazyDots,
    order: int | None = None,
    type: Literal["Chisq", "F"] = "Chisq",
) -> Vector:
    """Breusch and Godfrey's test for serial correlation. The default order is the least T.

    > d <- transform(expand.grid(t = 1:4, id = 1:8), y = mtcars$mpg, x = mtcars$wt)
    > pbgtest(plm(y ~ x, d, index = c("id", "t")), order = 1)$p.value[[1]]
    [1] 0.101645
    """
    fit = _fit(context, x, dots, "pooling")
    periods = int(fit.stage_shape.units.counts.min()) + (fit.setting.kind == "fd")
    order = periods if order is None else order
    if not 1 <= order < fit.nobs - fit.stage.rank:
        raise RxError("'order' must be at least 1, and less than the rows left to test it")
    test = breusch_godfrey(plm_inference.transformed_regression(fit), order, 0, as_f=type == "F")[0]
    title = "Breusch-Godfrey/Wooldridge test for serial correlation in panel models"
    return reported(fit, test, title, "serial correlation in idiosyncratic errors")


@builtin("pwartest")
def pwartest(context: Context, x: Value, *, dots: LazyDots) -> Vector:
    """Wooldridge's test for serial correlation in the errors of a within fit.

    > d <- transform(expand.grid(t = 1:4, id = 1:8), y = mtcars$mpg, x = mtcars$wt)
    > pwartest(plm(y ~ x, d, index = c("id", "t")))$p.value[[1]]
    [1] 0.06193682
    """
    fit = _fit(context, x, dots, "within")
    title = "Wooldridge's test for serial correlation in FE panels"
    name = "plm.model" if is_formula(x) else deparse(context.code_of("x") or fit.formula.node)
    return reported(fit, plm_inference.wooldridge(fit), title, "serial correlation", data_name=name)


@builtin("pcdtest")
def pcdtest(x: PlmFit, test: Literal["cd", "lm", "sclm"] = "cd") -> Vector:
    """Tests that the units' errors are correlated: Pesaran's CD, or Breusch and Pagan's LM.

    > d <- transform(expand.grid(t = 1:4, id = 1:8), y = mtcars$mpg, x = mtcars$wt)
    > pcdtest(plm(y ~ x, d, index = c("id", "t")))$p.value[[1]]
    [1] 0.00211769
    """
    correlations, counts = plm_inference.unit_correlations(x)
    if not len(counts):
        raise RxError("no two units have enough periods in common")
    ending, alternative = (
        "test for cross-sectional dependence in panels",
        "cross-sectional dependence",
    )
    squares = float(counts @ correlations**2)
    if test == "lm":
        return reported(
            x, ChiSquareTest(squares, len(counts)), f"Breusch-Pagan LM {ending}", alternative
        )
    title, z = "Pesaran CD", float(np.sqrt(counts / len(counts)) @ correlations)
    if test == "sclm":
        title, z = "Scaled LM", (squares - len(counts)) / math.sqrt(2 * len(counts))
    return _normal(x, {"z": z}, normal_two_sided(z), f"{title} {ending}", alternative)


@builtin("pwaldtest")
def pwaldtest(
    context: Context,
    x: PlmFit,
    test: Literal["Chisq", "F"] = "Chisq",
    vcov: CovarianceSource | None = None,
) -> Vector:
    """Wald's test that every slope is zero.

    > d <- transform(expand.grid(t = 1:4, id = 1:8), y = mtcars$mpg, x = mtcars$wt)
    > pwaldtest(plm(y ~ x, d, index = c("id", "t")))$statistic[[1]]
    [1] 117.9363
    """
    return summary_plm(context, x, vcov).joint_test(as_f=test == "F")


def _normal(
    fit: PlmFit, statistic: dict[str, float], p_value: float, method: str, alternative: str
) -> Vector:
    name = deparse(fit.formula.node)
    return htest(
        statistic=statistic, p_value=p_value, method=method, data_name=name, alternative=alternative
    )
