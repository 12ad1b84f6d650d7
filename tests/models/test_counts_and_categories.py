"""Where glm.nb, polr, multinom and rlm depart from R, each against an answer found another way."""

import numpy as np
import pytest

from formula_repl import RxError, Session

DATA = """
set.seed(1)
d <- data.frame(x = rnorm(60), g = c("a", "b", "c"), w = c(1, 3), e = runif(60, 1, 9))
d$rating <- cut(d$x + rlogis(60), c(-Inf, -1, 1, Inf), c("low", "mid", "high"))
d$count <- rnbinom(60, 2, mu = 4)
d$y <- d$x + rt(60, 2)
"""


@pytest.fixture
def session():
    with Session() as session:
        session.run(DATA)
        yield session


def agree(session, first, second, tolerance=1e-6):
    found = [np.ravel(session.eval(f"as.numeric({code})")) for code in (first, second)]
    np.testing.assert_allclose(*found, tolerance, tolerance * 1e-3)


def test_an_infinite_theta_gives_the_poisson_fit(session, capsys):
    session.run("m <- glm.nb(carb ~ wt, mtcars); p <- glm(carb ~ wt, poisson, mtcars)")
    assert "theta is infinite" in capsys.readouterr().err
    assert session.eval("m$theta") == np.inf
    agree(session, "c(coef(m), logLik(m))", "c(coef(p), logLik(p))")
    agree(session, "coef(update(m, . ~ 1))", "log(mean(mtcars$carb))")


@pytest.mark.parametrize("seed", [5, 20, 29])
def test_wild_counts_reach_the_maximum_and_so_do_their_refits(session, seed):
    session.run(f"""
        set.seed({seed}); d$count <- rnbinom(60, 0.05, mu = d$e * exp(5 + 2 * d$x))
        m <- glm.nb(count ~ x + offset(log(e)), d)
        at <- function(p) sum(dnbinom(d$count, p[3], mu = d$e * exp(p[1] + p[2] * d$x), log = TRUE))
        best <- c(coef(m), m$theta)
        nearby <- apply(best + 1e-4 * cbind(diag(3), -diag(3)), 2, at)
        null <- optimize(function(b) sum(m$family$dev.resids(d$count, d$e * exp(b), 1)), c(-9, 20))
    """)
    agree(session, "logLik(m)", "at(best)")
    assert session.eval("all(nearby < at(best))")
    agree(session, "c(m$null.deviance, drop1(m)$Deviance[2])", "rep(null$objective, 2)", 1e-5)


def test_the_cauchit_likelihood_is_exact(session):
    session.run("""
        m <- polr(rating ~ x, d, method = "cauchit")
        cuts <- c(-Inf, m$zeta, Inf); k <- as.integer(d$rating)
    """)
    agree(session, "logLik(m)", "sum(log(pcauchy(cuts[k + 1] - m$lp) - pcauchy(cuts[k] - m$lp)))")


@pytest.mark.parametrize("method", ["logistic", "probit", "loglog", "cloglog", "cauchit"])
def test_separation_in_an_ordinal_fit_names_its_term(session, capsys, method):
    session.run(f'd$rating[d$g == "c"] <- "high"; polr(rating ~ x + g, d, method = "{method}")')
    assert "separation by 'g':" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ('d$rating[d$g == "a"] <- "low"; multinom(rating ~ x + g, d)', "separation by 'g':"),
        ('glm.nb(count * (g != "b") ~ x + g, d)', "separation by 'g':"),
        ("glm.nb(count / 3 ~ x, d)", "not whole numbers"),
        ("polr(factor(gear, 2:5) ~ wt, mtcars)", "is never ‘2’"),
        ("multinom(factor(gear, 2:5) ~ wt, mtcars)", "is never ‘2’"),
        ("polr(factor(as.character(rating)) ~ x, d)", "alphabetical order, high < low < mid"),
        ("multinom(round(x, 0) / 2 ~ e, d)", "holds measurements"),
        ("rlm(y ~ x, data.frame(x = 1:9, y = 1:9))", "fitted exactly"),
    ],
)
def test_a_doubtful_fit_says_why(session, capsys, code, said):
    session.run(code)
    assert said in capsys.readouterr().err


def test_sound_fits_say_nothing(session, capsys):
    session.run("polr(rating ~ x + g, d); multinom(rating ~ x * g, d); glm.nb(count ~ g, d)")
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("glm.nb(0 * count ~ x, d)", "zero in every row"),
        ("polr(count ~ x, d)", "must be a factor"),
        ("polr(factor(x > 0) ~ e, d)", "3 or more levels"),
        ('multinom(g ~ x, d, subset = g == "a")', "two or more classes"),
        ("rlm(y ~ x + I(2 * x), d)", "singular"),
        ("rlm(y ~ x, d, c = 3)", "psi.huber has no constant 'c'"),
        ('d$x <- replace(round(d$x, 2), 4, "n/a"); polr(rating ~ x, d)', '"n/a" in row 4'),
        ('predict(polr(rating ~ g, d), data.frame(g = "z"))', "new level z"),
        ("x <- 1; predict(multinom(rating ~ x, d), data.frame(e = 1))", "lacks x"),
    ],
)
def test_an_impossible_fit_says_why(session, code, said):
    with pytest.raises(RxError, match=said):
        session.run(code)


def test_a_predictor_far_from_zero_loses_nothing(session):
    session.run("d$time <- 1.7e9 + 100 * d$x")
    agree(session, "100 * confint(polr(rating ~ time, d))", "confint(polr(rating ~ x, d))")
    slopes = "coef(multinom(rating ~ {}, d, trace = FALSE))[, 2]"
    agree(session, f"100 * {slopes.format('time')}", slopes.format("x"))


def test_an_aliased_column_of_a_multinomial_fit_is_na(session):
    session.run("m <- multinom(rating ~ x + I(2 * x), d)")
    assert session.eval("all(is.na(coef(m)[, 3]))")
    agree(session, "coef(m)[, 1:2]", "coef(multinom(rating ~ x, d))")


@pytest.mark.parametrize("fit", ["polr(rating ~ x, {})", "multinom(rating ~ x, {})"])
def test_a_weighted_sandwich_is_that_of_repeated_rows_in_clusters(session, fit):
    session.run("rows <- rep(1:60, d$w)")
    clustered = f'vcovCL({fit.format("d[rows, ]")}, rows, type = "HC0", cadjust = FALSE)'
    agree(session, f"sandwich({fit.format('d, weights = w')})", clustered)


def test_case_weights_are_repeated_rows(session):
    weighted = 'rlm(y ~ x, d, w, wt.method = "case", acc = 1e-10, maxit = 99)'
    repeated = "rlm(y ~ x, d[rep(1:60, d$w), ], acc = 1e-10, maxit = 99)"
    agree(session, f"coef(summary({weighted}))", f"coef(summary({repeated}))")


@pytest.mark.parametrize("how", ['method = "MM"', 'init = "lts", psi = psi.bisquare'])
def test_a_resistant_fit_ignores_a_far_cluster_and_leaves_the_stream(session, how):
    session.run(f"""
        d$y <- 2 * d$x + d$e / 100; d$x[1:20] <- 30 + d$e[1:20]
        set.seed(1); m <- rlm(y ~ x, d, {how}); after <- runif(1); set.seed(1)
    """)
    agree(session, "coef(m)[2]", "2", 0.01)
    agree(session, "after", "runif(1)")


def test_a_robust_fit_has_wald_intervals_and_tests(session):
    session.run("m <- rlm(y ~ x, d); table <- coef(summary(m))")
    agree(session, "confint(m)", "table[, 1] + outer(table[, 2], qnorm(c(0.025, 0.975)))")
    agree(session, "waldtest(m)[2, 3]", "table[2, 3]^2")


def test_unequal_slopes_are_found_only_where_they_are(session, capsys):
    session.run("""
        x <- rnorm(800); noise <- rlogis(800)
        rated <- function(spread) cut(x + noise * spread, c(-Inf, -1, 0, 1, Inf))
        explain(polr(rated(1) ~ x))
    """)
    assert "Unequal slopes: none detected" in capsys.readouterr().out
    session.run("explain(polr(rated(exp(x / 2)) ~ x))")
    assert "Unequal slopes: found" in capsys.readouterr().out
