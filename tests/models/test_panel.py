"""Absorbed effects against `lm` and `glm` with dummies, and what is refused or dropped."""

import numpy as np
import pytest

from formula_repl import RxError, Session

PANEL = """
set.seed(4); n <- 240
d <- data.frame(id = sample(rep(1:24, 10)), t = sample(6, n, TRUE), x = rnorm(n), z = rnorm(n),
                w = runif(n, 0.2, 3))
d$firm <- sample(3, n, TRUE) + 3 * (d$id > 12)
d$e <- d$z + rnorm(n); d$y <- d$x + d$id / 5 + sin(d$t) + rnorm(n); d$k <- rpois(n, exp(d$x / 2))
once <- d[!duplicated(d[c("id", "t")]), ]
"""


@pytest.fixture
def session():
    with Session() as opened:
        opened.run(PANEL)
        yield opened


def assert_same(session, ours, dummies, tolerance=1e-7):
    found, expected = (np.ravel(session.eval(f"as.numeric({code})")) for code in (ours, dummies))
    np.testing.assert_allclose(found, expected, tolerance)


@pytest.mark.parametrize(
    ("fit", "terms"),
    [
        ("feols(y ~ x | id + t, d, weights = ~w)", "factor(id) + factor(t)"),
        ("feols(y ~ x | id[z] + t, d, weights = ~w)", "factor(id) * z + factor(t)"),
        ("feols(y ~ x | firm^t, d, weights = ~w, fixef.rm = 'none')", "factor(paste(firm, t))"),
        # Two groups of units that share no firm.
        ("feols(y ~ x | id + firm, d, weights = ~w, ssc = ssc(K.exact = TRUE))",
         "factor(id) + factor(firm)"),
        ("felm(y ~ x | id + firm, d, weights = w)", "factor(id) + factor(firm)"),
        ("lm_robust(y ~ x, d, w, fixed_effects = ~id + firm + t, se_type = 'classical')",
         "factor(id) + factor(firm) + factor(t)"),
    ],
)  # fmt: skip
def test_a_fit_agrees_with_dummies(session, fit, terms):
    session.run(f"m <- {fit}; full <- lm(y ~ x + {terms}, d, weights = w)")
    assert_same(session, "coeftable(m)['x', ]", "coef(summary(full))['x', ]")
    assert_same(session, "predict(m, d[1:9, ])", "fitted(full)[1:9]")


def test_weights_and_two_way_effects_of_plm_agree_with_dummies(session):
    session.run("""m <- plm(y ~ x, once, weights = w, index = c("id", "t"), effect = "twoways")
                   full <- lm(y ~ 0 + factor(id) + factor(t) + x, once, weights = w)""")
    assert_same(session, "coeftable(m)", "coef(summary(full))['x', ]")
    assert_same(session, "fixef(m)", "coef(full)[1:24]")


def test_two_random_effects_give_generalized_least_squares(session):
    session.run("""m <- plm(y ~ x, once, index = c("id", "t"), model = "random", effect = "twoways")
      s <- ercomp(m)$sigma2; X <- cbind(1, once$x)
      V <- s[1] * diag(nrow(once)) + s[2] * outer(once$id, once$id, "==")
      V <- V + s[3] * outer(once$t, once$t, "==")""")
    assert_same(session, "coef(m)", "solve(t(X) %*% solve(V, X), t(X) %*% solve(V, once$y))")


def test_weighted_instruments_give_the_tests_of_their_definitions(session):
    session.run("""m <- feols(y ~ 1 | t | e ~ z + x, d, weights = ~w); d$left <- resid(m)
      d$predicted <- fitted(lm(e ~ z + x + factor(t), d, weights = w))""")
    sargan = "240 * summary(lm(left ~ z + x + factor(t), d, weights = w))$r.squared"
    assert_same(session, "fitstat(m, 'sargan.stat')", sargan)
    assert_same(
        session, "r2(m, 'r2')", "summary(lm(y ~ predicted + factor(t), d, weights = w))$r.squared"
    )


@pytest.mark.parametrize("terms", ["rare", "z + I(z + rare * w)"])
def test_separated_zeros_are_dropped(session, capsys, terms):
    session.run(f"""d$rare <- as.numeric(d$k == 0 & d$w > 2.5); m <- fepois(k ~ x + {terms} | t, d)
                    full <- glm(k ~ x + {terms} + factor(t), poisson, d[d$rare == 0, ])""")
    count = session.eval("sum(d$rare)")
    assert f"{count:.0f} rows dropped for separation" in capsys.readouterr().err
    assert_same(session, "c(nobs(m), coef(m)['x'])", "c(nobs(full), coef(full)['x'])")


def test_zeros_that_only_two_effects_together_separate_are_dropped(capsys):
    with Session() as session:
        session.run("""d <- data.frame(a = c(1, 1, 1, 2, 2, 2, 1, 1), b = c(1, 1, 1, 2, 2, 2, 2, 2),
            x = c(1, 3, 2, 5, 1, 2, 4, 1), k = c(1, 4, 2, 6, 1, 3, 0, 0))""")
        assert session.eval("nobs(fepois(k ~ x | a + b, d))") == 6
    assert "2 rows dropped for separation" in capsys.readouterr().err


def test_separation_in_a_logit_is_named(session, capsys):
    session.run("d$hit <- d$k > 0 | d$w > 2.5; feglm(hit ~ x + I(w > 2.5) | t, d, binomial)")
    assert "separation" in capsys.readouterr().err


def test_rows_that_the_fit_cannot_predict_get_na_and_a_note(session, capsys):
    new = "data.frame(x = 0, id = c(1, 99, 1, NA), firm = c(1, 1, 6, 1))"
    found = session.eval(f"is.na(predict(feols(y ~ x | id + firm, d), {new}))")
    assert list(found) == [False, True, True, True]
    notes = capsys.readouterr().err
    assert "no effect for id 99" in notes
    assert "1 of the rows pair levels that the data does not connect" in notes


def test_long_identifiers_stay_apart_in_predictions(session):
    session.run("d$long <- 1e15 + d$id; m <- feols(y ~ x | long, d)")
    assert_same(session, "predict(m, d)", "fitted(m)")


def test_each_kind_of_dropped_row_is_counted(session, capsys):
    session.run("d$y[1] <- NA; d$x[2:3] <- Inf; d$w[4:6] <- 0; d$id[7:10] <- 101:104")
    assert session.eval("nobs(feols(y ~ x | id, d, weights = ~w))") == 230
    assert capsys.readouterr().err.splitlines() == [
        "Note: 1 row dropped for missing values.",
        "Note: 2 rows dropped for infinite values.",
        "Note: 3 rows dropped for a weight of zero.",
        "Note: 4 rows dropped as singletons.",
    ]


def test_what_leans_on_one_groups_effect_has_no_standard_error(session):
    session.run("m <- feols(y ~ x | id, d)")
    assert_same(session, "avg_slopes(m)$std.error", "se(m)", 1e-5)
    assert session.eval("is.na(predictions(m, newdata = d[1, ])$std.error)")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("feols(y ~ 1 | id | e + x ~ z, d)", "too few instruments: 1 for the 2 endogenous"),
        ("feols(y ~ x | id | e ~ I(id * 2), d)", "too few instruments: 0 for the 1 endogenous"),
        ("ivreg(y ~ e + x | x, data = d)", "too few instruments"),
        ("feols(y ~ x | e ~ e, d)", "e is endogenous"),
        ("feols(y ~ id | id, d)", "every regressor is collinear with the fixed effects"),
        ("feols(y ~ x | id, d, clustr = ~t)", "no argument 'clustr'"),
        ("feols(y ~ x | id, d, cluster = rep(1, 240))", "at least two clusters"),
        ("feols(y ~ i(t, ref = 9), d)", "names 9, which 't' lacks"),
        ("feols(y ~ l(x), d, panel.id = ~id + t)", "one row for each unit and time"),
        ("fepois(k ~ x | id, d, glm.iter = 2)", "did not converge in 2 steps"),
        ("m <- feols(y ~ x, d); d <- d[240:1, ]; se(m, ~id)", "has changed in the data"),
        ("plm(once$y ~ x, once, index = c('id', 't'))", "sorts the rows"),
    ],
)
def test_what_is_refused(session, code, message):
    with pytest.raises(RxError, match=message):
        session.run(code)


def test_two_random_effects_on_an_unbalanced_panel_are_generalised_least_squares(session):
    session.run("""
        once <- once[order(once$id, once$t), ]
        m <- plm(y ~ x, once, effect = "twoways", model = "random", index = c("id", "t"))
        s <- unname(ercomp(m)$sigma2)
        V <- with(once, diag(length(y)) * s[1] + outer(id, id, "==") * s[2] +
                        outer(t, t, "==") * s[3])
        root <- solve(t(chol(V)))
        whitened <- lm(root %*% once$y ~ 0 + I(root %*% cbind(1, once$x)))
    """)
    assert_same(session, "c(coef(m), vcov(m))", "c(coef(whitened), vcov(whitened))")


def test_terms_evaluated_on_a_subset_predict_their_fitted_values(session):
    session.run("m <- feols(y ~ I(x - mean(x)) + poly(z, 2) | id, d, subset = ~ t > 2)")
    assert_same(session, "predict(m, d[d$t > 2, ][1:5, ])", "fitted(m)[1:5]")
