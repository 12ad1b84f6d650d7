"""The guards of coxph and gam, and where they depart from R, against answers found another way."""

import math

import numpy as np
import pytest
from scipy import stats

from formula_repl import RxError, Session
from formula_repl.numerics.distributions.quadratic_forms import chance_above
from formula_repl.numerics.survival.concordance import concordance
from formula_repl.numerics.survival.risk_sets import FollowUp, RiskSets

DATA = """
set.seed(1)
d <- data.frame(x = rnorm(60), g = c("a", "b", "c"), w = c(1, 3), e = rbinom(60, 1, 0.7))
d$time <- ceiling(10 * rexp(60, exp(d$x))); d$y <- sin(2 * d$x) + rnorm(60, 0, 0.3)
d$typed <- replace(round(d$x, 3), 7, "?")
"""


@pytest.fixture
def session():
    with Session() as session:
        session.run(DATA)
        yield session


@pytest.mark.parametrize(
    ("first", "second"),
    [
        # Far from zero, a predictor and the times lose nothing.
        ("coef(coxph(Surv(time / 1e12, e) ~ I(x + 1e7), d))", "coef(coxph(Surv(time, e) ~ x, d))"),
        (
            "fitted(gam(I(y + 1e6) ~ s(I(x + 1e6)), data = d)) - 1e6",
            "fitted(gam(y ~ s(x), data = d))",
        ),
        (
            "coef(coxph(Surv(time, e) ~ x, d, w - 1, ties = 'breslow'))",
            "coef(coxph(Surv(time, e) ~ x, d[d$w > 1, ], ties = 'breslow'))",
        ),
        (
            "coef(coxph(Surv(tstart, time, e) ~ x, survSplit(Surv(time, e) ~ x, d, cut = 1:9)))",
            "coef(coxph(Surv(time, e) ~ x, d))",
        ),
        (
            "predict(m <- coxph(Surv(time, e) ~ x, d), d, 'risk', TRUE)$se.fit",
            "with(predict(m, d, se.fit = TRUE), exp(fit) * se.fit)",
        ),
        (
            "predict(m <- coxph(Surv(time, e) ~ x + offset(w), d), d, se.fit = TRUE)$fit",
            "m$linear.predictors",
        ),
        ("predict(m <- gam(y ~ s(x), data = d, offset = w), d)", "fitted(m)"),
        ("logLik(gam(y ~ x + g, data = d, scale = 2))", "logLik(lm(y ~ x + g, d))"),
        ("fitted(gam(y ~ x + s(x), data = d))", "fitted(gam(y ~ s(x), data = d))"),
    ],
)
def test_two_routes_agree(session, first, second):
    found = [np.ravel(session.eval(f"as.numeric({code})")) for code in (first, second)]
    np.testing.assert_allclose(*found, 1e-5, 1e-6)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("coxph(Surv(time, 0 * e) ~ x, d)", "no events"),
        ("survdiff(Surv(time, 0 * e) ~ g, d)", "no events"),
        ("coxph(time ~ x, d)", "must be a survival time"),
        ("max(Surv(1:3, c(0, 1, 1)))", "not meaningful"),
        ("coxph(Surv(0 * time, time, e) ~ x, d, robust = TRUE)", "subjects"),
        ("Surv(1:3, 0:2)", "has 0, 1"),
        ("Surv(1:3, c('dead', 'alive', 'dead'))", "status must be 0 or 1"),
        ("coxph(Surv(time, e) ~ typed, d)", "row 7"),
        ("coxph(Surv(time, e) ~ x + frailty(g), d)", "not provided"),
        ("coxph(Surv(time, e) ~ x, d, ties = 'exact')", "no events are tied"),
        ("predict(coxph(Surv(time, e) ~ x, d), data.frame(z = 1))", "lacks x"),
        ("predict(coxph(Surv(time, e) ~ x + strata(g), d), list(x = 1, g = 'z'))", "new level"),
        ("anova(m <- coxph(Surv(time, e) ~ x, d), update(m, . ~ . + strata(g)))", "strata"),
        ("gam(y ~ s(typed), data = d)", "row 7"),
        ("gam(y ~ s(w), data = d)", "2 different values"),
        ("gam(y ~ s(x, 4), data = d)", "different variables"),
        ("gam(y ~ s(x, df = 4), data = d)", "no argument named 'df'"),
        ("gam(y ~ s(x) * g, data = d)", "interaction"),
        ("predict(gam(y ~ s(x), data = d), data.frame(z = 1))", "lacks x"),
        ("predict(gam(y ~ s(x) + s(g, bs = 're'), data = d), list(x = 1, g = 'z'))", "new level"),
        ("predict(gam(y ~ s(x), data = d), exclude = 's(z)')", "no term"),
        ("s(1)", "function"),
        ("strata(1)", "function"),
    ],
)
def test_an_error_names_the_cause(session, code, message):
    with pytest.raises(RxError, match=message):
        session.run(code)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("coxph(Surv(time, e) ~ x + I(e == 0), d)", "I(e == 0)TRUE may be infinite"),
        ("coxph(Surv(time, e) ~ x + w + strata(w), d)", "w cannot be estimated"),
        ("gam(I(x > 0) ~ s(x), binomial, d)", "separate the outcomes"),
        ("gam(e ~ s(x), nb, d)", "theta is infinite"),
    ],
)
def test_a_warning_names_the_cause(session, capsys, code, message):
    session.run(f"m <- {code}")
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("stratum_count", [1, 3, 25])
def test_concordance_counts_what_a_pass_over_pairs_does(stratum_count):
    random = np.random.default_rng(stratum_count)
    start = random.integers(4, size=100).astype(float)
    stop, event = start + random.integers(1, 6, 100), random.random(100) < 0.7
    risks, weights = random.integers(7, size=100).astype(float), random.random(100)
    strata = np.arange(100) % stratum_count
    is_first = event[:, None] & (strata[:, None] == strata) & (start < stop[:, None])
    is_first &= (stop > stop[:, None]) | ((stop == stop[:, None]) & ~event)
    signs = np.sign(risks[:, None] - risks)
    expected = [weights @ (is_first & (signs == sign)) @ weights for sign in (1, -1, 0)]
    found = concordance(RiskSets(FollowUp(start, stop, event), strata), risks, weights)
    np.testing.assert_allclose(found.counts.sum(axis=0)[:3], expected)


@pytest.mark.parametrize("count", [1, 2, 9, 200])
@pytest.mark.parametrize("chance", [0.999, 0.3, 1e-3, 1e-40])
def test_tails_of_sums_of_squares_keep_their_digits(count, chance):
    weights = np.full(count, 3.0)
    assert chance_above(3 * stats.chi2.isf(chance, count), weights) == pytest.approx(
        chance, 1e-6, 0
    )
    ratio = stats.chi2.isf(chance, count) / count
    found = chance_above(3 * count * ratio, weights, 12.5)
    assert found == pytest.approx(stats.f.sf(ratio, count, 12.5), 1e-6, 0)


def test_tail_with_unequal_weights():
    # Two exponentials, with means 2 and 1.
    found = chance_above(5, np.array([1, 1, 0.5, 0.5]))
    assert found == pytest.approx(2 * math.exp(-2.5) - math.exp(-5))
