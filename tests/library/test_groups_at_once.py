"""Code run for all groups in one pass must give what it gives one group at a time."""

import pytest

from formula_repl import Session
from formula_repl.library.dplyr.mask import GroupMask

SETUP = """
library(dplyr); set.seed(3); n <- 1500
gaps <- function(v) replace(v, sample(n, 40), NA)
d <- data.frame(g = pmin(rgeom(n, 0.1), 45), x = gaps(round(rnorm(n), 1)), w = runif(n),
                k = gaps(sample(9, n, TRUE)), s = gaps(sample(letters, n, TRUE)))
d$f <- factor(d$s); d$day <- as.Date("2020-01-01") + d$k; d$x[c(7, 90)] <- c(NaN, Inf)
by_group <- group_by(d, g)
standard <- function(v, centre = mean(v, na.rm = TRUE)) (v - centre) / sd(v, na.rm = TRUE)
"""
CODE = [
    *(
        f"{name}({column}, na.rm = {drops})"
        for name in ("sum", "mean", "var", "median", "prod", "mad", "n_distinct")
        for column, drops in (("x", "TRUE"), ("x", "FALSE"), ("k", "FALSE"))
    ),
    *(f"{name}(x)" for name in ("cumsum", "cummin", "min_rank", "dense_rank", "percent_rank")),
    *(f"{name}({column})" for name in ("lag", "last", "row_number") for column in "sf"),
    "max(day)",
    "rank(x)",
    "min_rank(desc(s))",
    "rank(s, na.last = FALSE, ties.method = 'last')",
    "paste(unique(s), collapse = '+')",
    "cor(w, w^2)",
    "min(s)",
    "quantile(x, 0.3, na.rm = TRUE, type = 6)",
    "mean(w, trim = 0.2)",
    "weighted.mean(x, w, na.rm = TRUE)",
    "standard(x)",
    "sum(w[k > 4 & !is.na(k)]) / n()",
    "f[which.min(w)]",
    "lead(day, order_by = w) - day",
    "if_else(row_number() == 1, s, 'later')",
]


@pytest.fixture(scope="module")
def session():
    with Session() as session:
        session.run(SETUP)
        yield session


@pytest.mark.parametrize("code", CODE)
def test_agrees_with_one_group_at_a_time(code, session, monkeypatch):
    session.run(f"slow <- mutate(by_group, v = eval(quote({code})))$v")
    monkeypatch.delattr(GroupMask, "evaluate")
    session.run(f"quick <- mutate(by_group, v = {code})$v")
    session.run("stopifnot(typeof(quick) == typeof(slow), all.equal(quick, slow, 1e-14))")
