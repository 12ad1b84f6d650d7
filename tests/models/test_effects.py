"""Means and effects where R is not the reference. Its own answers are in scripts/effects/."""

import math

import numpy as np
import pytest
from scipy import special, stats

from formula_repl import RxError, Session
from formula_repl.models.inference.effects.letters import letter_sets, lettered
from formula_repl.numerics.distributions.largest_t import LargestT


def value(code):
    with Session() as session:
        return np.ravel(session.eval(code))


@pytest.mark.parametrize("two_sided", [True, False])
@pytest.mark.parametrize("count", [2, 5, 12])
def test_the_largest_of_independent_normals(count, two_sided):
    largest = LargestT(np.eye(count), two_sided=two_sided)
    for bound in (0.5, 2, 3):
        each = special.ndtr(-bound) * (2 if two_sided else 1)
        assert largest.upper(bound, math.inf) == pytest.approx(1 - (1 - each) ** count, abs=3e-4)


@pytest.mark.parametrize("means", [3, 6])
def test_the_largest_of_all_pairs_is_the_studentized_range(means):
    pairs = np.array([a - b for i, a in enumerate(np.eye(means)) for b in np.eye(means)[:i]])
    largest = LargestT(pairs @ pairs.T / 2, two_sided=True)
    for bound in (1, 2.5, 4):
        exact = stats.studentized_range.sf(bound * math.sqrt(2), means, 20)
        assert largest.upper(bound, 20) == pytest.approx(exact, abs=2e-4)


def test_dunnetts_intervals_have_his_tabled_multiplier():
    # Dunnett (1964): 2.38 for two treatments and 20 degrees of freedom.
    limits = """e <- emmeans(lm(weight ~ group, PlantGrowth), "group")
    with(confint(contrast(e, "trt.vs.ctrl"), df = 20), (upper.CL - estimate) / SE)"""
    assert value(limits) == pytest.approx([2.38, 2.38], abs=0.005)


def test_letters_are_shared_only_by_those_that_do_not_differ():
    sets = letter_sets(4, [(0, 2), (0, 3), (1, 3)])
    assert lettered(4, sets, "abc") == ["a  ", "ab ", " bc", "  c"]


def test_a_contrast_can_be_estimable_when_its_means_are_not():
    code = """d <- transform(mtcars, twice = 2 * wt); m <- lm(mpg ~ factor(cyl) + wt + twice, d)
    e <- emmeans(m, "cyl", at = list(twice = 1))
    c(predict(e), predict(pairs(e))[1], avg_slopes(m)$estimate, coef(m)[2:3])"""
    *means, contrast, six, eight, twice, wt, own_six, own_eight = value(code)
    assert np.isnan([*means, twice, wt]).all()
    assert [-contrast, six, eight] == pytest.approx([own_six, own_six, own_eight])


def test_absorbed_effects_give_the_errors_of_a_fit_with_factors():
    code = """d <- transform(mtcars, wt = wt + 100); at <- list(wt = c(102, 104))
    a <- fixest::feols(mpg ~ wt | cyl, d, vcov = "iid"); b <- lm(mpg ~ wt + factor(cyl), d)
    errors <- function(m) c(
      summary(emmeans(m, "wt", at = at, weights = "proportional"))$SE,
      avg_predictions(m, variables = at)$std.error
    )
    c(errors(a), errors(b), avg_predictions(a, by = "cyl")$std.error)"""
    found = value(code)
    assert found[:4] == pytest.approx(found[4:8])
    assert np.isnan(found[8:]).all()


def test_a_slope_in_a_logged_variable_of_wide_range():
    code = """d <- data.frame(x = 10^(-3:6), y = 3 * log(10^(-3:6)) + c(-1, 1))
    m <- lm(y ~ log(x), d); slopes(m)$estimate * d$x / coef(m)[[2]]"""
    assert value(code) == pytest.approx(np.ones(10), rel=1e-7)


def test_an_average_over_many_blocks_of_rows(monkeypatch):
    code = """set.seed(1); d <- data.frame(x = rnorm(700), g = gl(2, 350), y = rpois(700, 2))
    s <- avg_slopes(glm(y ~ x * g, poisson, d), by = "g"); c(s$estimate, s$std.error)"""
    whole = value(code)
    monkeypatch.setattr("formula_repl.models.inference.effects.predictor._BLOCK_CELLS", 1)
    assert value(code) == pytest.approx(whole)


@pytest.mark.parametrize(
    ("call", "is_far"),
    [
        ("predict(lm(dist ~ speed, cars), data.frame(speed = 35))", False),
        ("predict(lm(dist ~ speed, cars), data.frame(speed = c(NA, 36)))", True),
        ("predict(lm(dist ~ log(speed), cars, speed < 10), speed = 25)", True),
        ("predict(glm(dist ~ speed, poisson, cars), newdata = list(speed = -10))", True),
        ("predict(nls(dist ~ a * speed, cars, c(a = 1)), data.frame(speed = 99))", True),
        ("predict(lme4::lmer(mpg ~ wt + (1 | cyl), mtcars), data.frame(wt = 9, cyl = 4))", True),
    ],
)
def test_predict_notes_data_far_outside_the_fitted_range(call, is_far, capsys):
    with Session() as session:
        session.run(f"x <- tryCatch({call}, warning = function(w) stop('seen'))")
    assert ("is far outside the fitted" in capsys.readouterr().err) == is_far


def test_that_note_writes_dates_as_dates(capsys):
    value("""d <- data.frame(y = c(1, 3, 2), t = as.Date("2020-01-01") + 0:2)
    predict(lm(y ~ t, d), data.frame(t = as.Date("2021-01-01")))""")
    expected = "t = 2021-01-01 is far outside the fitted 2020-01-01 to 2020-01-03"
    assert expected in capsys.readouterr().err


@pytest.mark.parametrize("name", ["group", "term", "contrast"])
def test_predictions_by_a_variable_named_like_a_column_of_the_result(name):
    found = value(f"""d <- data.frame(y = c(1, 3, 10, 14), {name} = c("a", "a", "b", "b"))
    avg_predictions(lm(y ~ {name}, d), by = "{name}")$estimate""")
    assert found == pytest.approx([2, 12])


def test_a_column_called_df_is_not_the_degrees_of_freedom():
    found = value("d <- transform(cars, df = 2); predictions(lm(dist ~ speed, d))$df")
    assert np.isinf(found).all()


def test_slopes_by_a_variable_called_group():
    found = value("""d <- data.frame(y = c(0, 1, 2, 0, 4, 6), x = 0:2, group = rep(1:2, each = 3))
    avg_slopes(lm(y ~ x * factor(group), d), variables = "x", by = "group")$estimate""")
    assert found == pytest.approx([1, 3])


@pytest.mark.parametrize(
    "call",
    [
        'avg_slopes(lm(mpg ~ wt * term, d), by = "term")',
        'avg_predictions(polr(factor(gear) ~ group, d), by = "group")',
    ],
)
def test_a_variable_that_would_be_mistaken_for_a_column_of_the_result(call):
    with pytest.raises(RxError, match="has the name of a column of the result"):
        value(f"d <- transform(mtcars, term = vs, group = vs); {call}")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("emmeans(m, ~ tenson)", "no variable named 'tenson'"),
        ('emmeans(m, ~ wool, at = list(tension = "X"))', "has no level X"),
        ("emmeans(m, ~ wool, bias.adjust = TRUE)", "no argument named 'bias.adjust'"),
        ("contrast(emmeans(m, ~ tension), list(a = c(1, -1)))", "needs 3 multipliers"),
        ('glht(m, mcp(tension = "H - 2 * L = 0"))', "must sum to zero"),
        ('avg_slopes(m, variables = "breaks")', "not a predictor"),
        ("avg_slopes(m, conf.level = 0.9)", "no argument named 'conf.level'"),
        ('avg_slopes(m, vcov = "HC9")', "no covariance called"),
        ('plot(m, "efects")', "no picture of a fit called"),
    ],
)
def test_a_slip_is_an_error_that_names_it(call, message):
    with pytest.raises(RxError, match=message):
        value(f"m <- lm(breaks ~ wool + tension, warpbreaks); {call}")
