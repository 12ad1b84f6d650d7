"""Getting data ready: cleaning text, reading times and files, and code for each group."""

from workloads.job import Script, Workload

_VISITS = """suppressMessages({library(dplyr); library(stringr); library(lubridate)})
set.seed(1); n <- 200000
d <- data.frame(user = sample(5000, n, TRUE), g = sample(letters, n, TRUE), y = runif(n))
d$at <- format(as.POSIXct("2021-01-01", tz = "UTC") + round(runif(n) * 3e7))
mail <- paste0("  Name", sample(1e6, n), "@", d$g, ".com ")
"""
# Each is a name, a description, more set-up and the work.
_JOBS = [
    (
        "cleaning",
        "five steps of stringr on 200,000 different strings",
        "",
        "v <- str_to_lower(str_trim(mail))\n"
        'check <- sum(str_detect(v, "@[a-m]"), as.numeric(str_extract(v, "[0-9]+")),'
        ' n_distinct(str_remove(v, ".*@")))',
    ),
    (
        "repeats",
        "`duplicated` and `match` on those strings",
        "",
        "check <- sum(duplicated(mail), match(mail, rev(mail)) / n)",
    ),
    (
        "gaps",
        "reading 200,000 times, and the gaps between them in 5,000 groups",
        "",
        "e <- d |> mutate(at = ymd_hms(at)) |> arrange(at) |> group_by(user) |>\n"
        '  mutate(gap = as.numeric(difftime(at, lag(at), units = "hours")))\n'
        "check <- sum(e$gap, na.rm = TRUE)",
    ),
    (
        "branches",
        "a summary with `if` and `sort` in those groups",
        "",
        "check <- sum(summarise(d, v = if (n() > 35) sort(y)[2] else 0, .by = user)$v)",
    ),
    (
        "bands",
        "a join of those rows to 100 intervals",
        "bands <- data.frame(lo = 0:99 / 100, hi = 1:100 / 100, band = 1:100)",
        "check <- sum(left_join(d, bands, join_by(y >= lo, y < hi))$band)",
    ),
    (
        "many-files",
        "`read.csv` of 40 files of 5,000 rows",
        "files <- replicate(40, tempfile())\n"
        "for (i in 1:40) write.csv(d[1:5000 * 40 - i + 1, 1:3], files[i], row.names = FALSE)",
        "check <- sum(do.call(rbind, lapply(files, read.csv))$y)",
    ),
    (
        "short-text",
        "300 rounds of `sub`, `sprintf` and `strsplit` on 32 strings",
        "x <- rownames(mtcars)",
        "for (i in 1:300) check <- sum(lengths(strsplit(x, ' ')),"
        " nchar(sprintf('%s: %.1f', sub(' .*', '', x), mtcars$mpg)))",
    ),
    (
        "saved-list",
        "`saveRDS` and `readRDS` of a list of 5,000 records",
        "x <- lapply(1:5000, function(i) list(id = i, v = runif(3))); file <- tempfile()",
        "saveRDS(x, file); check <- sum(unlist(readRDS(file)))",
    ),
]
WORKLOADS = [
    Workload(name, title, Script(f"{_VISITS}{setup}\n", work)) for name, title, setup, work in _JOBS
]
