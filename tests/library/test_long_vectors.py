"""A long vector of numbers or times gives what its short pieces do, by another route."""

import pytest

from formula_repl import Session

SETUP = """
set.seed(1)
days <- as.Date("1969-06-01") + c(sample(900, 2999, TRUE), NA)
seconds <- c(runif(2999, 0, 300 * 86400), NA)
in_zone <- function(zone) as.POSIXct("2021-03-01", tz = zone) + seconds
in_pieces <- function(x, f) unlist(lapply(split(x, rep(1:10, each = 300)), f), use.names = FALSE)
"""
ZONES = ["America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu"]


@pytest.fixture(scope="module")
def session():
    with Session() as session:
        session.run(SETUP)
        yield session


@pytest.mark.parametrize(
    ("vector", "code"),
    [
        ("days", "lubridate::year(x) * 1e4 + lubridate::month(x) * 100 + lubridate::day(x)"),
        ("days", "as.numeric(lubridate::floor_date(x, 'month'))"),
        *(
            (f"in_zone('{zone}')", "lubridate::hour(x) * 60 + lubridate::minute(x)")
            for zone in ZONES
        ),
        *((f"in_zone('{zone}')", "as.character(x)") for zone in ZONES),
        ("rep(c(0, -0, NA, NaN, 1.5, 7), 500)", "match(x, c(NaN, 7, NA, 0))"),
        ("factor(rep(c('a', NA, 'NA'), 1000))", "match(x, c('NA', NA))"),
        ("rep(c('', NA, 'NA', 'b'), 750)", "match(x, c(NA, 'b', ''))"),
    ],
)
def test_agrees_with_short_pieces(vector, code, session):
    session.run(f"x <- {vector}; stopifnot(identical({code}, in_pieces(x, function(x) {code})))")
