"""Grouped verbs, joins and text."""

from workloads.job import Script, Workload

_SURVEY = """suppressMessages({library(dplyr); library(stringr)}); set.seed(1); n <- 200000
d <- data.frame(firm = sample(5000, n, TRUE), g = sample(letters, n, TRUE),
                a = rnorm(n), y = runif(n))
firms <- data.frame(firm = 1:5000, size = runif(5000))
notes <- paste(sample(month.name, n, TRUE), sample(n), d$g)
"""
# Each is a name, a description and the work.
_TABLE_JOBS = [
    (
        "summaries",
        "`summarise` and `across`, 200,000 rows in 5,000 groups",
        "check <- sum(summarise(group_by(d, firm), across(c(a, y), list(m = mean, s = sd)),"
        " k = n_distinct(g)))",
    ),
    (
        "windows",
        "`lag`, `cumsum` and `slice_max` in those groups",
        "e <- d |> group_by(firm) |> mutate(v = cumsum(y) - lag(a, default = 0)) |> slice_max(v)\n"
        "check <- sum(e$v)",
    ),
    (
        "each-group",
        "a summary that must run once for each of those groups",
        "check <- sum(summarise(group_by(d, firm), v = max(rle(a > 0)$lengths))$v)",
    ),
    ("join", "`left_join` to those rows", 'check <- sum(left_join(d, firms, "firm")$size)'),
    (
        "patterns",
        "`gsub`, `strsplit` and `str_extract` on 200,000 different strings",
        'check <- sum(nchar(gsub("[aeiou]+", "", notes)), lengths(strsplit(notes, " ")),'
        ' as.numeric(str_extract(notes, "[0-9]+")))',
    ),
    ("substrings", "`substr` of those strings", "check <- sum(nchar(substr(notes, 2, 6)))"),
]
WORKLOADS = [Workload(name, title, Script(_SURVEY, work)) for name, title, work in _TABLE_JOBS]
