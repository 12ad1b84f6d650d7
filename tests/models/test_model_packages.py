"""car, lmtest and sandwich where R cannot be the judge: refusals, warnings and departures."""

import math

import numpy as np
import pytest

from formula_repl import RxError, Session
from formula_repl.numerics.distributions.quadratic_forms import chance_negative

SETUP = "m <- lm(mpg ~ wt + hp, mtcars); aliased <- lm(mpg ~ wt + I(2 * wt) + hp, mtcars)"


def assert_equal_in_r(printed, setup, first, second):
    assert printed(f"{setup}; all.equal({first}, {second})").strip() == "[1] TRUE"


@pytest.mark.parametrize(
    "code",
    [
        "vcovHC(fit)",
        "vcovHC(fit, 'HC1')",
        "vcovCL(fit, ~ carb, 'HC2')",
        "NeweyWest(fit)",
        "hccm(fit, 'hc1')",
        "ncvTest(fit)$p",
        "bptest(fit)$p.value",
    ],
)
def test_a_row_of_weight_zero_counts_as_absent(code, printed):
    setup = f"""
        d <- transform(mtcars, w = replace(gear, c(3, 9), 0))
        f <- function(rows) {{ fit <- lm(mpg ~ wt + hp, rows, weights = w); {code} }}"""
    assert_equal_in_r(printed, setup, "f(d)", "f(d[d$w > 0, ])")


@pytest.mark.parametrize("test", ["bptest", "resettest", "dwtest", "bgtest", "gqtest"])
@pytest.mark.parametrize(
    ("fit", "same"),
    [
        ("aliased", "m"),
        ("lm(mpg ~ wt + offset(qsec), mtcars)", "lm(I(mpg - qsec) ~ wt, mtcars)"),
    ],
)
def test_residual_tests_allow_for_aliases_and_offsets(test, fit, same, printed):
    assert_equal_in_r(printed, SETUP, f"{test}({fit})$p.value", f"{test}({same})$p.value")


def test_constant_variance_gives_the_usual_covariances_under_weights(printed):
    setup = "fit <- lm(mpg ~ wt, mtcars, weights = carb)"
    assert_equal_in_r(printed, setup, "vcovHC(fit, 'const')", "vcov(fit)")


def test_a_shift_of_origin_costs_no_digits(printed):
    far = "lm(I(mpg + 1e6) ~ I(hp + 1e9), mtcars)"
    for part in ("vcovHC({})[2, 2]", "vcovCL({}, ~ cyl)[2, 2]", "resettest({})$p.value"):
        assert_equal_in_r(printed, SETUP, part.format(far), part.format("lm(mpg ~ hp, mtcars)"))


def test_further_variables_follow_the_subset_and_the_missing_rows(printed):
    setup = """
        some <- lm(Ozone ~ Wind, airquality, subset = Month > 5)
        same <- lm(Ozone ~ Wind, subset(airquality, Month > 5 & !is.na(Ozone)))"""
    assert_equal_in_r(printed, setup, "ncvTest(some, ~ Temp)$p", "ncvTest(same, ~ Temp)$p")
    assert_equal_in_r(printed, setup, "vcovCL(some, ~ Day)", "vcovCL(same, ~ Day)")


@pytest.mark.parametrize("ratio", [1e-6, 0.3, 1, 50])
def test_the_chance_of_a_negative_quadratic_form(ratio):
    # Two squares against two: a ratio of exponentials. One against one: a squared Cauchy.
    pairs, singles = np.array([1, 1, -ratio, -ratio], float), np.array([1, -ratio], float)
    assert chance_negative(pairs) == pytest.approx(ratio / (1 + ratio), rel=1e-7)
    assert chance_negative(singles) == pytest.approx(math.atan(ratio**0.5) * 2 / math.pi, rel=1e-7)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("vif(aliased)", "aliased coefficients"),
        ("Anova(aliased, type = 3)", "aliased coefficients"),
        ("linearHypothesis(m, 'wt * hp = 1')", "not a linear equation"),
        ("linearHypothesis(m, 'wt2 = 1')", "not a linear equation"),
        ("linearHypothesis(m, 'wt(hp)')", "not a linear equation"),
        ("linearHypothesis(m, 'q() = wt')", "The coefficients are .Intercept., wt, hp"),
        ("linearHypothesis(m, c('wt', '2 wt = 1'))", "singular"),
        ("linearHypothesis(m, c(0, 1))", "a number for each of"),
        ("coeftest(m, type = 'HC1')", "none was given"),
        ("coeftest(m, vcov(lm(mpg ~ wt + qsec, mtcars)))", "a row and a column for each"),
        ("vcovCL(m, 1:5)", "5 rows, but the fit has 32"),
        ("vcovCL(m, replace(mtcars$cyl, 1, NA))", "none missing"),
        ("vcovCL(m, rep(1, 32))", "at least two clusters"),
        ("d <- cars; fit <- lm(dist ~ 1, d); d <- d[50:1, ]; vcovCL(fit, ~ speed)", "changed"),
        ("waldtest(m, lm(mpg ~ qsec, mtcars))", "nesting"),
        ("lrtest(m, lm(log(mpg) ~ wt, mtcars))", "different responses"),
        ("lrtest(m, 'weight')", "no term weight"),
        ("leveneTest(mpg ~ cyl, mtcars)", "factor()"),
    ],
)
def test_refusals_name_the_cause(code, cause):
    with pytest.raises(RxError, match=cause):
        Session().run(f"{SETUP}; {code}")


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("bptest(update(m, weights = carb))", "scale of the weights"),
        ("resettest(update(m, weights = carb))", "as if it had no weights"),
        ("bptest(glm(am ~ wt, binomial, mtcars))", "not the glm itself"),
        ("lrtest(m, lm(mpg ~ wt + qsec, mtcars))", "not nested"),
    ],
)
def test_a_misleading_result_comes_with_a_warning(code, advice, capsys):
    Session().run(f"{SETUP}; {code}")
    assert advice in capsys.readouterr().err
