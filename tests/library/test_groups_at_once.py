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
d$at <- as.POSIXct("2020-01-01", tz = "UTC") + d$w * 1.4^d$g
by_group <- group_by(d, g); whole <- as_tibble(d); rate <- setNames(1:26 / 7, letters)
standard <- function(v, centre = mean(v, na.rm = TRUE)) (v - centre) / sd(v, na.rm = TRUE)
filled <- function(v) { v[is.na(v)] <- length(v); v }
commonest <- function(v) { u <- unique(v); u[which.max(tabulate(match(v, u)))] }
anyone <- function(v) any(v == 1, na.rm = TRUE)
guarded <- function(v) {
  if (length(v) < 2) return(NA)
  if (v[1] > 0.5) { v <- 1 - v }
  v / sum(v)
}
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
    "if (all(is.na(k))) NA else max(k, na.rm = TRUE)",
    "if (n() > 3 && mean(w) > 0.5) w - mean(w) else 0",
    "if (n() < 3 || anyone(k)) 1L else if (n() > 50) sum(w) else NA",
    "{ v <- sort(x, decreasing = TRUE); if (length(v) > 3) v[2] else 0 }",
    "guarded(w)",
    "filled(x)",
    "k - median(k, na.rm = TRUE)",
    "sum(ifelse(is.na(k), 0, k)) / n()",
    "s[order(-x)][1]",
    "order(s) + sum(which(k > 4))",
    "('a' %in% s) + (k %in% k[1:2])",
    "tidyr::replace_na(x, mean(w)) + replace(k, k > 5, n())",
    "commonest(s)",
    "as.numeric(at - min(at)) + as.numeric(max(at) - min(at), units = 'hours')",
    "difftime(at, lag(at), units = 'mins')",
    "at - at + 5",
    *(f"rank(k, ties.method = '{ties}')" for ties in ("max", "average")),
    "c(NA, diff(k))",
    "c(0, diff(w))[n()] + sum(w[-1] - head(w, -1))",
    "diff(range(w)) + max(w, k, 0.5, na.rm = TRUE)",
    "rev(f)",
    "tail(day, 1)",
    "c(day, day + 1)[n() + 1]",
    "toString(sort(unique(c(s, 'q'))))",
    "sum(w[c(1, 3)], na.rm = TRUE)",
    "diff(quantile(w, c(0.1, 0.9), names = FALSE))",
    "any(grepl('[a-e]', s))",
    "mean(c_across(c(w, k)), na.rm = TRUE)",
    "qt(0.975, n() + 1) * dpois(k, mean(w), log = TRUE) + choose(n(), 2)",
    "sum(w) / sum(d$w) - mean(whole$k, na.rm = TRUE)",
    "sum(rate[coalesce(s, 'a')]) + rate[[n() %% 26 + 1]]",
    "sum(w * 1:n()) + sum(n():2) + sum(seq_len(n() - 1)) + seq(n()) + rep(max(w), n())",
    "mean(na.omit(x)) + length(unique(na.omit(s)))",
    "duplicated(s) | anyNA(k) | isTRUE(all(k > 1))",
    "unname(quantile(w, 0.9)) / NROW(w)",
    "lubridate::floor_date(min(day), 'week') - as.Date('2019-06-01')",
    "paste(format(day, '%d %b'), weekdays(at), lubridate::wday(day), as.Date(at))",
    "stringr::str_sub(stringr::str_pad(s, 4), -n())",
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


@pytest.mark.parametrize(
    "code",
    [
        "reframe(by_group, q = {}(quantile(w, c(0.2, 0.7))), n = n(), p = c(0.2, 0.7))",
        "reframe(by_group, s = {}(s[k > 7]), top = max(w))",
        "reframe(by_group, w = {}(range(w)), half = w / 2)",
        "aggregate(w ~ g, d, function(v) {}(c(mean = mean(v), n = length(v))))",
        "aggregate(w ~ g, d, function(v) {}(range(v) - quantile(v, 0.5)))",
        "lapply(split(d$w, d$g), function(v) {}(if (v[1] > 0.5) length(v) else v[1]))",
        "lapply(split(d$w, d$g), function(v) {}(v[1]))",
        "vapply(split(d$s, d$g), function(v) {}(v[2]), '')",
        "purrr::map_dbl(split(d$w, d$g), ~ {}(max(.x)))",
        "mutate(rowwise(d), v = {}(if (is.na(k)) w else max(c(k, x, w))))",
        "sapply(1:40, function(i) {}(paste(if (i > 20) 100000L else 0.5)))",
        "sapply(1:40, function(i, m = n) {}({{ if (i > 20) return(0); n <- 1; m }}))",
        "mapply(function(a, b) {}(if (b > 0.5) max(a, 1L) else b), d$k, d$w)",
        "mapply(function(a, b) {}(paste(a, b)), b = d$s, d$day)",
        "mapply(function(a, b) {}(rate[a] + b), letters, 1:2)",
        "Vectorize(function(a, b = 2) {}(a * b))(d$w)",
        "sapply(2:n, function(i) {}(d$w[i] - d$w[i - 1]))",
        "sapply(5:n, function(i) {}(mean(d$x[(i - 4):i])))",
        "sapply(letters, function(s) {}(rate[s]))",
        "sapply(0:30, function(i) {}(sum(rate[i])))",
        "sapply(d$s, function(s) {}(length(rate[if (is.na(s)) NA else s])))",
        "lapply(split(d$k, d$g), function(v) {}(na.omit(v) * 2))",
        "sapply(split(d$w, d$g), function(v) {}(format(v)[1]))",
        "sapply(rep(c('2020-01-31', '2020/02/01'), 15), function(s) {}(as.numeric(as.Date(s))))",
        "sapply(d$s, function(s) {}(ifelse(is.na(s), 'none', toupper(s))))",
        "sapply(d$k, function(k) {}(ifelse(k > -99, k, stop('no element takes this'))))",
        "lapply(strsplit(paste(d$s, d$k), ''), function(p) {}(sum(nchar(p))))",
        "apply(cbind(a = d$w, b = d$k), 1, function(r) {}(which.max(r) + r[1]))",
        "tidyr::pivot_wider(d[c('g', 'k', 'w')], names_from = k, values_from = w,"
        " values_fn = function(v) {}(sum(v)))",
    ],
)
def test_other_verbs_agree(code, session):
    session.run(f"quick <- {code.format('')}; slow <- {code.format('invisible')}")
    session.run("stopifnot(all.equal(quick, slow, 1e-14))")
    session.run("stopifnot(identical(sapply(quick, typeof), sapply(slow, typeof)))")


@pytest.mark.parametrize("bind", ["rbind", "cbind"])
@pytest.mark.parametrize(
    "lines", ["strsplit(c(u = 'a b', w = 'c d'), ' ')", "list(1:2, c(NA, 0.5))", "list(1, 'a')"]
)
def test_binding_in_one_step(bind, lines, session):
    slow = f"do.call(function(...) {bind}(...), {lines})"
    session.run(f"stopifnot(identical(do.call({bind}, {lines}), {slow}))")


def test_a_result_made_by_groups_has_no_label(session):
    session.run("""
    labelled <- group_by(tibble(g = c(1, 1, 2), v = structure(1:3, label = "Age")), g)
    stopifnot(identical(mutate(labelled, u = v - mean(v))$u, c(-0.5, 0.5, 0)),
              identical(summarise(labelled, u = first(v))$u, c(1L, 3L)),
              identical(attr(mutate(labelled, u = v)$u, "label"), "Age"))
    """)
