"""Where mixed models depart from R: what they refuse, what they say, and what they get right."""

import io

import numpy as np
import pytest

from formula_repl import RxError, Session

DATA = """set.seed(1)
d <- data.frame(g = gl(20, 10), x = rnorm(200), f = gl(2, 1, 200), arm = gl(2, 100))
d$y <- d$x + rnorm(20)[d$g] + rnorm(20)[d$g] * d$x + rnorm(200)
d$b <- rbinom(200, 1, plogis(d$y))
m <- lmer(y ~ x + (x | g), d)
"""


@pytest.fixture
def session():
    session = Session()
    session.run(DATA)
    return session


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("lmer(y ~ (I(x / 0) | g), d)", "infinite"),
        ("lmer(y ~ x, d)", "No random effects"),
        ("lmer(y ~ (1 | g), d[1:10, ])", "g is always 1"),
        ("lmer(y ~ (1 | x), d)", "a level for each row"),
        ("lmer(y ~ (x | g), d[c(1, 2, 11, 12), ])", "unidentifiable"),
        ("lmer(I(2 * x) ~ x + (1 | g), d)", "give it exactly"),
        ("lmer(b ~ (1 | g), d, family = binomial)", "use glmer"),
        ("predict(m, data.frame(x = 1, g = 99))", "new levels detected in newdata: 99"),
        ("predict(m, data.frame(x = 1))", "re.form = NA"),
        ("glmer(b ~ (x | g), d, binomial, nAGQ = 5)", "single, scalar"),
        ("glmer(b ~ (1 | g), d, quasibinomial)", "quasi"),
        ("lm(y ~ (1 | g), d)", "lmer"),
        ("lme(y ~ x, d)", "random = ~ 1 | subject"),
        ("gls(y ~ x, d, corAR1(form = ~ as.integer(f) | g))", "both at 1"),
        ("gls(y ~ x, d, control = glsControl(sigma = 1))", "not provided"),
    ],
)
def test_refusals_name_the_cause(session, code, message):
    with pytest.raises(RxError) as error:
        session.run(code)
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("lmer(I(y - ave(y, g)) ~ (1 | g), d)", "In (1 | g), its variance is estimated as zero"),
        ("lmer(y ~ (x | arm), d)", "have a correlation of"),
        ("lmer(y ~ arm + (arm | g), d)", "arm2 never changes within a level of g"),
        ("lmer(y ~ g + (1 | g), d)", "both a fixed factor and the grouping"),
        ("lmer(y ~ (f || g), d)", "cannot split a factor"),
        ("lmer(I(as.integer(g)^2) ~ x + (1 | g), d)", "did not converge"),
        ("glmer(I(b * (f == 1)) ~ f + (1 | g), d, binomial)", "separation by f2"),
        ("glmer(I(b * (f == 1)) ~ f + (1 | g), d, poisson)", "separation by f2"),
        ("AIC(m, update(m, . ~ . - x))", "refit it by maximum likelihood"),
        ("lmtest::lrtest(m, update(m, . ~ . - x))", "refit it by maximum likelihood"),
        ("AIC(g <- glmer(I(b + 1) ~ (1 | f), d, poisson), update(g, nAGQ = 5))", "saturated"),
        ("gls(replace(y, 3, NA) ~ x, d, corAR1(), na.action = na.omit)", "as consecutive"),
        ("aov(y ~ f + Error(as.integer(g)), d)", "is a number"),
    ],
)
def test_doubtful_fits_are_explained(session, capsys, code, message):
    session.run(f"fit <- {code}")
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("moved", ["x * 1e7", "x / 1e7", "x * 3600 + 1.7e9"])
def test_the_units_of_a_predictor_change_nothing(session, capsys, moved):
    session.run(f"d$t <- with(d, {moved}); other <- lmer(y ~ t + (t | g), d)")
    np.testing.assert_allclose(session.eval("fitted(other)"), session.eval("fitted(m)"), atol=1e-6)
    assert not capsys.readouterr().err


def test_a_row_with_no_weight_counts_for_nothing(session):
    session.run("d$w <- rep(0:3, 50); whole <- update(m, weights = w)")
    session.run("part <- update(whole, subset = w > 0)")
    for measure in ("fixef({})", "c(logLik({}))", "nobs({})"):
        found, expected = (session.eval(measure.format(name)) for name in ("whole", "part"))
        np.testing.assert_allclose(found, expected, 1e-7)


def test_strata_give_the_estimates_of_the_mixed_model_in_a_balanced_design(session):
    session.run("strata <- aov(y ~ arm * f + Error(g), d); m <- lmer(y ~ arm * f + (1 | g), d)")
    np.testing.assert_allclose(session.eval("vcov(strata)"), session.eval("vcov(m)"), 1e-5, 1e-9)
    within = session.eval("residuals(lm(y ~ g + arm * f, d))")
    np.testing.assert_allclose(session.eval("residuals(strata)"), within, atol=1e-10)


def test_explain_gives_the_share_of_the_groups(session, capsys):
    # R's performance::icc gives 0.589.
    session.run("library(lme4); explain(lmer(Reaction ~ Days + (1 | Subject), sleepstudy))")
    assert "That is 59% of the variance" in " ".join(capsys.readouterr().out.split())


def test_python_gets_the_fixed_effects_as_coefficients(session):
    assert session["m"].coefficients.to_dict() == session.eval("fixef(m)").to_dict()


def test_a_long_fit_shows_progress_on_a_terminal(session, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    monkeypatch.setattr("formula_repl.io.progress._QUIET_SECONDS", 0)
    session.run("fit <- update(m)")
    assert "Fitting: 2 steps" in terminal.getvalue()
