"""What is data in a table and what is not, at any size."""

from pathlib import Path
from unittest.mock import patch

import pytest

from formula_repl import RxError
from formula_repl.io.delimited.reader import DelimitedFile

STORES = "store,staff,sales\na,4,12.5\nb,7,24\nc,10,31\nd,13,43\n"


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        (STORES + "Everything,34,110.5\n", 4),
        (STORES + ",34,110.5\n\nSource: ledger, 2019\n", 4),
        (STORES + "Total,,110.5\n", 4),
        (STORES + "Total,8.5,110.5\n", 4),
        (STORES + "e,34,50\n", 5),
        (STORES + "e f,,\n", 5),
        ("year;sales\n2020;1.200,5\n2021;980\n2022;20\nSumme;2.200,5\n", 3),
        ("x\n1\n2\n3\n6\n", 4),
        ("x,y\n" + "0,0\n" * 9, 9),
        ("x\n" + "1\n-1\n" * 5 + "0\n", 11),
    ],
)
def test_a_total_is_left_out_and_nothing_else(content, rows, printed):
    Path("f.csv").write_text(content)
    code = 'd <- read.csv("f.csv"); cat(nrow(d), is.numeric(d[[ncol(d)]]), nrow(read_csv("f.csv")))'
    assert printed(code) == f"{rows} TRUE {rows}"


def test_nrows_keeps_a_total(printed):
    Path("f.csv").write_text(STORES + "All,34,110.5\n")
    assert printed('cat(nrow(read.csv("f.csv", nrows = 5)))') == "5"


@pytest.mark.parametrize(
    ("cells", "shown"),
    [
        ("1.200 2.450 980", "integer 1200 2450 980"),
        ("1.234 2.456 980", "character 1.234 2.456 980"),
        ("1.234 2.5 980", "numeric 1.234 2.5 980"),
        ("0.250 1.200 980", "numeric 0.25 1.2 980"),
        ("9007199254740993 9007199254740992", "character 9007199254740993 9007199254740992"),
        ("1000000000000000000 25", "numeric 1e+18 25"),
    ],
)
def test_no_digit_is_misread_between_semicolons(cells, shown, printed):
    Path("f.csv").write_text("x;g\n" + "".join(f"{cell};a\n" for cell in cells.split()))
    assert printed('x <- read.csv("f.csv")$x; cat(class(x), x)') == shown


@pytest.mark.parametrize(
    "cells",
    [
        "format(1:12 * 430, big.mark = ',', trim = TRUE)",
        "factor(format(1:12 * 430, big.mark = ',', trim = TRUE))",
        "as.character(1:12 * 1.5)",
        "replace(1:12 * 7, 1:7, '-')",
        "paste0('$', 1:12 * 7)",
        "replace(1:12 * 7, 1:5, paste0('<', 1:5))",
    ],
)
def test_measurements_held_as_text_are_refused(cells, printed):
    with pytest.raises(RxError, match=r"in rows? \d.*would be fitted as"):
        printed(f"lm(y ~ x, data.frame(x = {cells}, y = 1:12))")


@pytest.mark.parametrize(
    "cells",
    [
        "as.character(rep(1:12, 4))",
        "sprintf('%03d', rep(1:24, 2))",
        "paste(rep(2001:2016, 3))",
        "paste(rep(1:8 / 2, 6))",
    ],
)
def test_repeated_codes_are_categories(cells, printed):
    code = f"x <- {cells}; cat(length(coef(lm(1:48 ~ x))) == length(unique(x)))"
    assert printed(code) == "TRUE"


def test_parse_number_keeps_the_sign(printed):
    assert printed('cat(parse_number(c("-$45.10", "-€ 3", "−2", "US$7")))') == "-45.1 -3 -2 7"


ROWS = [f"{n},{n % 7}.5,{'ab'[n % 2]}\n" for n in range(1, 30_001)]
CLEAN = "n,x,g\n" + "".join(ROWS)
MESSES = {
    "empty rows": CLEAN.replace("\n2000,", "\n,,\n\n2000,"),
    "a trailing separator": CLEAN.replace("\n2000,", ",\n2000,"),
    "trailing separators": "n,x,g\n" + "".join(ROWS).replace("\n", ",\n"),
    "padding": CLEAN.replace(",", " , "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "a footnote": CLEAN + "Source: ledger\n",
    "a total": CLEAN + "Total,105000,\n",
}


@pytest.mark.parametrize("mess", MESSES)
def test_a_large_file_with_some_mess_is_not_read_by_rows(mess, printed):
    Path("f.csv").write_text(MESSES[mess])
    code = """n <- 1:30000
    identical(read.csv("f.csv"), data.frame(n, x = n %% 7 + 0.5, g = c("a", "b")[n %% 2 + 1]))"""
    with patch.object(DelimitedFile, "_by_rows", side_effect=AssertionError):
        assert printed(code) == "[1] TRUE\n"


def test_short_rows_and_quoted_breaks_keep_their_place_in_a_large_file(printed):
    Path("f.csv").write_text(CLEAN.replace("\n2000,5.5,a", "\n2000"))
    assert printed('cat(unlist(read.csv("f.csv")[2000:2001, 1:2]))') == "2000 2001 NA 6.5"
    Path("f.csv").write_text(CLEAN.replace("\n2000,5.5,a", '\n2000,5.5," a\nb"'))
    assert printed('cat(read.csv("f.csv")$g[2000:2001])') == " a\nb b"


def test_fread_parts_quoted_text_at_spaces(printed):
    Path("f.txt").write_text('"town" "size"\n"New York" big\n"Bern" small\n')
    assert printed('cat(fread("f.txt")$town, sep = "|")') == "New York|Bern"
