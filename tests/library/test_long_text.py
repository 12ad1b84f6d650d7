"""Text that is worked on in bulk must come out as it does one string at a time."""

import numpy as np
import pytest

from formula_repl import Session
from formula_repl.digits import format_number
from formula_repl.library.base.text import bulk_matching
from formula_repl.values import packed
from formula_repl.values.core import doubles
from formula_repl.values.texts import double_texts

SETUP = r"""
library(stringr); library(tidyr); library(readr); set.seed(4)
bits <- c("a", "ab", "B", "ba", " ", "  ", "-", ".", "1", "25", "007", "_", "\t", "'s", "$", ",")
made <- function(bits) replicate(300, paste(sample(bits, rpois(1, 4), TRUE), collapse = ""))
plain <- made(bits); gappy <- replace(plain, c(1, 50, 300), NA); few <- rep(gappy[1:5], 60)
accented <- made(c(bits, "é", "ß", "Σ", "\n", "\u00a0")); named <- setNames(gappy, 1:300)
k <- sample(-2:9, 300, TRUE); k[7] <- NA
v <- c(rnorm(200) * 10^sample(-6:17, 200, TRUE), round(rnorm(90), 2), 1e5, 1e-3, 0, -0, NA, NaN,
       Inf, 100000.5, 1e15, 0.1 + 0.2)
told <- function(code) {
  said <- NULL
  value <- withCallingHandlers(tryCatch(code, error = conditionMessage),
    warning = function(w) { said <<- conditionMessage(w); invokeRestart("muffleWarning") })
  list(value, said)
}
written <- function(write, ...) { write(data.frame(...), f <- tempfile()); readLines(f) }
"""
PATTERNS = [
    *["a", "ab", " ", r"\\.", "[ab]", "[^a-z]", "[[:punct:]]", r"\\s+", r"\\d+", "a*", "^a", "a$"],
    *["a|ab", "ab|25", "^a|ab", r"\\ba", r"\\b\\s*a", "(a)(b)?", r"(\\w+) (\\w+)", "(a|B)+", "^ *"],
    *[
        r"\\b(\\w)",
        r"a*\\b",
        "a.*?b",
        " .*",
        r"^\\s+|\\s+$",
        "(?:a|1)b",
        "a{2}",
        r"^(.)(.*)$",
        r"(\\d)\\1",
        "a(?=b)",
        "",
    ],
]
WITH_PATTERN = [
    "grepl(p, x)",
    "grepl(p, x, ignore.case = TRUE)",
    "gsub(p, '', x)",
    "gsub(p, '<>', x, perl = TRUE)",
    "gsub(p, '-', x, fixed = TRUE)",
    r"gsub(p, '[\\1]', x)",
    "sub(p, 'X', x)",
    r"sub(p, '\\2\\1', x, perl = TRUE)",
    "strsplit(x, p)",
    "regexpr(p, x)",
    "regmatches(x, regexpr(p, x))",
    "regmatches(x, gregexpr(p, x))",
    "str_starts(x, p)",
    "str_ends(x, p)",
    "str_count(x, p)",
    "str_extract(x, p)",
    "str_match(x, p)",
    "str_replace(x, p, 'X')",
    "str_remove_all(x, regex(p, ignore_case = TRUE))",
    "str_split(x, p, n = 3)",
    "separate(tibble(x), x, c('u', 'w'), p, fill = 'left')",
]
WITHOUT = [
    *(f"str_sub(x, {a}, {b})" for a in (-9, -3, 0, 2) for b in (-4, -1, 0, 3)),
    *(f"{name}(x)" for name in "toupper tolower nchar trimws str_trim str_to_title".split()),
    *(f"{name}(x)" for name in "unique duplicated sort order factor as.numeric".split()),
    "substr(x, 2, 4)",
    "substr(x, k, nchar(x) - 1)",
    "startsWith(x, 'a') + 2 * endsWith(x, '')",
    "paste(x, 1:300, c('u', NA, 'w'), NULL, v, sep = '|')",
    "paste(x, collapse = ', ')",
    "str_c(x, '-', k)",
    "str_pad(x, 6, 'right', '.')",
    "sprintf('%s: %03d %.2f%%', x, k, v)",
    "match(x, rev(x))",
    "x[c(300:1, NA)]",
    "parse_number(x)",
    "as.numeric(paste(v))",
    "written(write.csv, x, v, k)",
    "written(write.csv2, x, v, k)",
    "written(write_csv, x, v, k)",
]


@pytest.fixture(scope="module")
def session():
    with Session() as session:
        session.run(SETUP)
        yield session


def assert_agreement(session, monkeypatch, code):
    for texts in ("plain", "gappy", "few", "accented", "named", "substring(gappy, 1)"):
        for result, least in (("slow", 10**9), ("quick", 2)):
            monkeypatch.setattr(packed, "LONG", least)
            monkeypatch.setattr(bulk_matching, "_SEVERAL", least)
            session.run(f"x <- {texts}; {result} <- told({code})")
        session.run(f"if (!identical(slow, quick)) stop('they differ on {texts}')")


@pytest.mark.parametrize("pattern", PATTERNS)
def test_patterns(session, monkeypatch, pattern):
    session.run(f'p <- "{pattern}"')
    for code in WITH_PATTERN:
        assert_agreement(session, monkeypatch, code)


@pytest.mark.parametrize("code", WITHOUT)
def test_other_functions(session, monkeypatch, code):
    assert_agreement(session, monkeypatch, code)


def test_numbers_are_rounded_exactly(monkeypatch):
    monkeypatch.setattr(packed, "LONG", 2)
    random, powers = np.random.default_rng(1), 10.0 ** np.arange(-4, 11)
    halves = (random.integers(10**14, 10**15, 5000) + 0.5) / 10.0 ** random.integers(5, 18, 5000)
    near_powers = np.outer(powers, 1 + np.arange(-60, 60) * 2.0**-53).ravel()
    numbers = [*halves, *near_powers, *(random.normal(size=5000) * random.choice(powers, 5000))]
    assert double_texts(doubles(numbers)).items() == [format_number(n, 15) for n in numbers]
