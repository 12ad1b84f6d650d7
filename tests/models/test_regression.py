"""Generalized linear models, diagnostics and comparisons, where a script from R will not do."""

import math

import numpy as np
import pandas as pd
import pytest

from formula_repl import RxError, Session, glm, lm
from formula_repl.models.diagnostics.influence import Influence
from formula_repl.numerics.smoothing.splines import interpolate_cubic

# Group a has 2 successes in 8, and group b has 6 in 8.
TRIAL = pd.DataFrame({"g": list("a" * 8 + "b" * 8), "y": [1] * 2 + [0] * 8 + [1] * 6})


def test_a_logistic_fit_gives_the_log_odds_ratio_and_woolfs_error():
    fit = glm("y ~ g", TRIAL, family="binomial", epsilon=1e-14)

    assert fit.coefficients.tolist() == pytest.approx([math.log(1 / 3), math.log(9)])
    error = fit.summary().coefficients.loc["gb", "Std. Error"]
    assert error == pytest.approx(math.sqrt(1 / 2 + 1 / 6 + 1 / 6 + 1 / 2))
    assert fit.predict(g="b", type="response").tolist() == pytest.approx([0.75])


def test_the_deviance_table_holds_the_g_statistic():
    table = glm("y ~ g", TRIAL, family="binomial(link = probit)").anova()

    assert table.loc["g", "Deviance"] == pytest.approx(4 * (2 * math.log(0.5) + 6 * math.log(1.5)))


def test_profile_limits_raise_the_deviance_by_the_chi_squared_quantile():
    counts = pd.DataFrame({"y": [2, 4, 6, 9], "g": list("aaab")})
    limits = glm("y ~ g - 1", counts, family="poisson").confint()

    assert list(limits.index) == ["ga", "gb"]
    rates = np.exp(limits.iloc[0].to_numpy())
    assert 2 * (12 * np.log(4 / rates) - 12 + 3 * rates) == pytest.approx([3.841459] * 2, rel=2e-3)


def test_deletion_diagnostics_equal_refitting_without_the_row():
    rng = np.random.default_rng(1)
    data = pd.DataFrame(rng.normal(size=(12, 3)) + np.array([0, 100, 0]), columns=["y", "x", "z"])
    data["w"] = rng.uniform(1, 3, 12)
    fit = lm("y ~ x + z", data, weights="w")
    influence = Influence(fit.to_value().payload)

    for row in range(len(data)):
        without = lm("y ~ x + z", data.drop(row), weights="w")
        change = fit.coefficients - without.coefficients
        assert influence.dfbeta[row] == pytest.approx(change.to_numpy())
        assert influence.deleted_sigma[row] == pytest.approx(without.sigma)


def test_leverages_of_many_rows_add_up_to_the_rank():
    x = np.arange(200_000.0)
    fit = lm("y ~ x", pd.DataFrame({"x": x, "y": np.sin(x)}))

    assert Influence(fit.to_value().payload).hat.sum() == pytest.approx(2)


def test_the_interpolating_spline_reproduces_a_cubic():
    x, at = np.array([0, 1, 2.5, 3, 5, 8]), np.linspace(0, 8, 9)

    assert interpolate_cubic(x, x**3 - 4 * x, at) == pytest.approx(at**3 - 4 * at)


@pytest.mark.parametrize(
    ("code", "warning"),
    [
        ("glm(I(wt > 3) ~ qsec + wt, binomial, mtcars)", " complete separation by 'wt':"),
        ("glm(am ~ factor(gear), binomial(probit), mtcars)", "quasi-complete separation by 'fac"),
        ("glm(vs * carb ~ wt + factor(cyl), poisson, mtcars)", "by 'factor(cyl)': 14 of the 32"),
        ("glm(I(wt + drat > 7) ~ wt + drat, binomial, mtcars)", "by 'wt', 'drat':"),
        ("glm(Species ~ Sepal.Width, binomial, iris)", "setosa counts as failure"),
    ],
)
def test_a_doubtful_glm_warns_once(code, warning, capsys):
    Session().run(f"m <- {code}; s <- summary(m)")

    assert capsys.readouterr().err.count(warning) == 1


def test_an_extreme_row_is_not_taken_for_separation(capsys):
    glm(
        "y ~ x",
        pd.DataFrame({"x": [1, 2, 3, 4, 5, 1e4], "y": [0, 1, 0, 1, 1, 1]}),
        family="binomial",
    )

    assert "separation" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("anova(lm(mpg ~ wt, mtcars[-1, ]), lm(mpg ~ wt + hp, mtcars[-5, ]))", "different rows"),
        ("anova(lm(mpg ~ wt, mtcars[-1, ]), lm(mpg ~ wt + hp, mtcars[-2, ]))", "different rows"),
        ("anova(lm(Ozone ~ Wind, airquality), lm(Ozone ~ ., airquality))", "116 rows"),
        ("anova(glm(carb ~ 1, poisson, mtcars), glm(carb ~ wt, Gamma, mtcars))", "cannot be comp"),
        ("anova(lm(mpg ~ wt, mtcars), type = 3)", "no argument named 'type'"),
        ("d <- cars; m <- lm(dist ~ 1, d); d$dist[1] <- 9; add1(m, ~ speed)", "data has changed"),
        ("step(glm(carb ~ wt, quasipoisson, mtcars))", "AIC is not defined"),
        ("step(lm(Ozone ~ 1, airquality), ~ Solar.R, trace = 0)", "rows in use has changed"),
        ("glm(carb ~ wt, binomial, mtcars)", "0 <= y <= 1"),
        ("glm(am ~ wt, mtcars)", "second argument"),
        ("glm(am ~ wt, 'binomal', mtcars)", "Did you mean 'binomial'"),
        ("predict(glm(am ~ wt, binomial, mtcars), interval = 'confidence')", "'interval'"),
        ("residuals(lm(dist ~ speed, cars), speed = 10)", "lacks dist"),
    ],
)
def test_refusals_name_their_cause(code, cause, printed):
    with pytest.raises(RxError, match=cause):
        printed(code)


def test_the_same_rows_under_other_names_can_be_compared(printed):
    code = """d <- na.omit(airquality); e <- d; rownames(e) <- NULL
    cat(anova(lm(Ozone ~ Wind, d), lm(Ozone ~ Wind + Temp, e))$Df[2])"""

    assert printed(code) == "1"


def test_the_residual_of_a_new_point_uses_the_transformed_response(printed):
    code = """m <- lm(log2(y) ~ x, data.frame(x = 1:3, y = c(2, 4, 8)))
    cat(residuals(m, x = 5, y = 8), residuals(m, data.frame(x = 0, y = 2)))"""

    assert printed(code) == "-2 1"


@pytest.mark.parametrize(
    ("other", "advice"),
    [
        ("lm(log(mpg) ~ wt, mtcars[-1, ])", "responses differ"),
        ("lm(mpg ~ wt, mtcars[-2, ])", "different rows"),
        ("glm(mpg ~ hp, Gamma, mtcars[32:2, ])", None),
        ("lm(I(mpg) ~ hp, mtcars[32:2, ], weights = wt)", None),
    ],
)
def test_aic_says_when_fits_explain_different_things(other, advice, capsys):
    Session().run(f"AIC(lm(mpg ~ wt, mtcars[-1, ]), {other})")

    said = capsys.readouterr().err
    assert advice in said if advice else not said


def test_weighted_box_cox_is_the_profile_of_weighted_fits(printed):
    code = """y <- mtcars$mpg / exp(mean(log(mtcars$mpg)))
    by_hand <- -16 * log(deviance(lm((y^2 - 1) / 2 ~ wt, mtcars, weights = hp)))
    profile <- boxcox(lm(mpg ~ wt, mtcars, weights = hp), lambda = 2, plotit = FALSE)
    cat(all.equal(profile$y, by_hand))"""

    assert printed(code) == "TRUE"
