"""Where R is silently wrong, we are right or we stop; and a limit is a refusal, not a crash."""

import os
import subprocess
import sys
import threading

import pytest

from formula_repl import RxError, Session, cli
from formula_repl.errors import InternalError
from formula_repl.runtime.evaluator import SessionState

DATA = """
d <- data.frame(x = c(2, 4, 5, 7, 8, 10, 11, 13, 15, 16, 19, 21), g = c("a", "b", "c"))
d$y <- 3 + 2 * d$x
d$noisy <- d$y + c(1, -1, 0.5, 0)
d$text <- as.character(d$x * 10)
new <- data.frame(x = c(3, 12), g = c("b", "c"))
"""


@pytest.fixture
def session():
    with Session() as session:
        session.run(DATA)
        yield session


def failure(session, code):
    with pytest.raises(RxError) as caught:
        session.run(code)
    assert not isinstance(caught.value, InternalError)
    return str(caught.value)


@pytest.mark.parametrize(
    "fit",
    [
        "m <- lm(y ~ I(x / max(x)), d)",
        "m <- glm(y ~ I((x - mean(x)) / sd(x)), data = d, subset = x > 4)",
        "m <- lm(y ~ I(x - mean(x[g == 'a'])), d)",
        "m <- lm(y ~ x + cut(x, quantile(x), include.lowest = TRUE), d)",
        "m <- lm(y ~ x + factor(g, labels = c('A', 'B', 'C')), d)",
        "m <- lm(y ~ x + case_when(x < median(x) ~ 'low', TRUE ~ 'high'), d)",
        "for (p in 1:3) if (p == 1) m <- lm(y ~ I(x^p), d)",
        "shift <- 3; m <- lm(y ~ I(x - shift), d); shift <- 5",
        "half <- function(v) v / 2; m <- lm(y ~ half(x), d)",
        "attach(d); m <- lm(y ~ x); detach(d); rm(d)",
    ],
)
def test_new_rows_lie_on_the_line_that_made_the_data(session, fit):
    session.run(fit)
    assert list(session.eval("predict(m, new)")) == pytest.approx([9, 27])


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("predict(lm(y ~ rank(x), d), data.frame(x = c(100, 200)))", "other rows"),
        ("f <- function(v) v - mean(v); predict(lm(y ~ f(x), d), new)", "other rows"),
        ("predict(lm(y ~ I(x * 1:3), d), new)", "other rows"),
        ("f <- log; m <- lm(y ~ f(x), d); f <- sqrt; predict(m, new)", "fit the model again"),
        ("pmax(c(0.1, NA), 0, na.rn = TRUE)", "'na.rm'"),
        ("d$k <- c('?', 1, rep(1:2, 5)); lm(y ~ k, d)", '"?" in row 1'),
        ("lm(noisy ~ paste0(x, 'kg'), d)", "parse_number"),
        ("lm(paste0(x, '%') ~ y, d)", "parse_number"),
        ("d$t <- Sys.Date() + d$x; predict(lm(y ~ t, d), t = '2024-01-05')", "fitted as dates"),
        ("predict(lm(d[['y']] ~ d[, 1]), new)", "data = d"),
        ("d$text[3] <- '1,200'; d$text <- factor(d$text); lm(y ~ text, d)", "as.character(text)"),
        ("d$text[3:5] <- '.'; glm(y ~ text, data = d)", "rows 3, 4, 5"),
        ("d$text[3] <- '12kg'; lm(text ~ x, d)", '"12kg" in row 3'),
        ("d$text[3] <- '?'; lm(y ~ text, d[1:6, ])", '"?" in row 3'),
    ],
)
def test_a_misleading_answer_is_refused(session, code, words):
    assert words in failure(session, code)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("d$g <- c('Low', 'Low.', 'High'); lm(noisy ~ g, d)", '"Low."'),
        ("data.frame(a = 'u', stringAsFactors = TRUE)", "'stringsAsFactors'"),
        ("paste(1:2, colapse = '+')", "'collapse'"),
        ("d$day <- format(as.Date('2024-01-01') + d$x); lm(noisy ~ day, d)", "as.Date(day)"),
        ("d$g <- c('M', 'F', 'm'); lm(noisy ~ g, d)", '"m"'),
        ("d$g <- c('1', '2', '3', '?'); lm(noisy ~ g, d)", '"?"'),
        ("median(1, 2)", "is c() missing?"),
    ],
)
def test_a_doubtful_answer_comes_with_advice(session, capsys, code, words):
    session.run(code)
    assert words in capsys.readouterr().err


@pytest.mark.parametrize(
    ("code", "coefficients"),
    [
        ("d$text[3] <- 'n/a'; lm(noisy ~ factor(text), d)", 12),
        ("d$grade <- c('K', 1:11); lm(noisy ~ grade, d)", 12),
        ("d$dose <- c('0', '5', '10', 'control'); lm(noisy ~ dose, d)", 4),
        ("d$id <- factor(d$x); lm(noisy ~ id, d)", 12),
    ],
)
def test_real_categories_draw_no_alarm(session, capsys, code, coefficients):
    assert len(session.eval("coef({" + code + "})")) == coefficients
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    ("fitted", "new"),
    [
        ("as.Date('2024-01-01') + d$x", "as.POSIXct('2024-01-04 12:00', tz = 'Asia/Tokyo')"),
        ("as.POSIXct('2024-01-01 12:00', tz = 'Japan') + 86400 * d$x", "as.Date('2024-01-05')"),
        ("as.difftime(d$x, units = 'hours')", "as.difftime(210, units = 'mins')"),
    ],
)
def test_new_times_are_put_in_the_fitted_unit(session, fitted, new):
    session.run(f"d$t <- {fitted}; at <- predict(lm(y ~ t, d), data.frame(t = {new}))")
    assert session.eval("unname(at)") == pytest.approx(3 + 2 * 3.5)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("lm(y ~ x, data = df)", "no variable called df"),
        ("lm(y ~ x)", "data ="),
        ("lm(y ~ x, d, family = binomial)", "glm()"),
        ("lm(y ~ x, d, x > 99)", "'subset'"),
        ("subset(d, g = 'a')", "g =="),
        ("library(tidyverse); true", "Write TRUE"),
        ("ln(2)", "log()"),
        ("read.csv(cars.csv)", "quotes"),
        ("> x <- 1", "prompt"),
        ("y ~ Sale Price", "backticks"),
    ],
)
def test_a_slip_is_met_with_its_cure(session, code, words):
    assert words in failure(session, code)


def test_two_question_marks_search_the_help(printed):
    assert "rstandard" in printed("??residual")


RECURSIONS = [
    "f(n - 1)",
    "sapply(n - 1, f)",
    "do.call(f, list(n - 1))",
    "tryCatch(f(n - 1), warning = function(w) 0)",
    "length(structure(n - 1, class = 'deep'))",
]


@pytest.mark.parametrize("step", RECURSIONS)
def test_deep_recursion_works_and_endless_recursion_stops(session, step):
    session.run(f"f <- function(n) if (n == 0) 0 else 1 + {step}")
    session.run("length.deep <- function(x) f(unclass(x))")
    assert session.eval("f(300)") == 300
    assert "nested too deeply" in failure(session, "f(-1)")
    assert not session.interpreter.frames


def test_endless_recursion_stops_in_a_thread(session):
    messages = []
    code = "f <- function(n) sapply(n, f); f(1)"
    thread = threading.Thread(target=lambda: messages.append(failure(session, code)))
    thread.start()
    thread.join()
    assert "nested too deeply" in messages[0]


@pytest.mark.parametrize(
    "code",
    [
        "rep(1:2, 1e12)",
        "seq(0, 1, length.out = 1e12)",
        "matrix(0, 1e6, 1e6)",
        "outer(1:1e6, 1:1e6)",
        "expand.grid(1:1e6, 1:1e6)",
        "rnorm(1e12)",
        "diag(1e6)",
    ],
)
def test_an_allocation_beyond_memory_leaves_the_workspace_whole(session, code):
    assert "memory" in failure(session, f"d <- {code}")
    assert session.eval("nrow(d)") == 12


def test_a_bug_outside_a_builtin_is_an_internal_error(session):
    class Broken(SessionState):
        def after_run(self):
            raise KeyError("oops")

    session.interpreter.state(Broken)
    with pytest.raises(InternalError, match="KeyError"):
        session.run("1")


def test_a_bug_outside_the_interpreter_shows_no_traceback(monkeypatch, capsys):
    monkeypatch.setattr(cli, "Session", None)
    assert cli.main(["-e", "1"]) == 1
    assert "This is a bug" in capsys.readouterr().err


def test_output_is_utf_8_in_any_locale():
    done = subprocess.run(
        [sys.executable, "-m", "formula_repl", "-e", r'cat("\u2018")'],
        env={**os.environ, "PYTHONIOENCODING": "ascii"},
        capture_output=True,
        check=True,
    )
    assert done.stdout.decode() == "\u2018"
