"""Messy files read as the clean one would, doubts are spoken, and broken files name the line."""

import bz2
import gzip
import lzma
import threading
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from formula_repl import RxError, Session

CLEAN = "g,x,y\nNone,1200.5,1\ncafé,-2.25,2\nNone,3,NA\n"
EXPECTED = 'data.frame(g = c("None", "café", "None"), x = c(1200.5, -2.25, 3), y = c(1L, 2L, NA))'
MESSES = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal mark": CLEAN.replace(",", ";").replace(".", ","),
    '"1.200,5"': CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    '"1,200.5"': CLEAN.replace("1200.5", '"1,200.5"'),
    '"−2.25"': CLEAN.replace("-", "−"),
    "line 3": "Trial, first year\n\n" + CLEAN,
    "line 2": "Trial,,\n" + CLEAN,
    "separated by semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "```": f"```csv\n{CLEAN}```\n",
    '"３"': CLEAN.replace("3", "３"),
    "empty cells": CLEAN + ",,\n\n",
    "ends of lines": CLEAN.replace("\n", ",\n"),
    "ends of lines were": CLEAN.replace("\n", ",\n").replace("y,", "y"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "under the table": CLEAN + "\nSource: field book\n",
    "spaces": CLEAN.replace(",", " , "),
    '"#N/A"': CLEAN.replace("NA", "#N/A"),
}


@pytest.fixture
def read(capsys):
    """Save a file as f.csv, run code, and return its output and its messages."""

    def run(content, code):
        Path("f.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        with Session() as session:
            session.run(code)
        return capsys.readouterr()

    return run


@pytest.mark.parametrize("said", MESSES)
def test_a_mess_reads_as_the_clean_file_with_one_note(said, read):
    out, err = read(MESSES[said], f'identical(read.csv("f.csv"), {EXPECTED})')
    assert out == "[1] TRUE\n"
    assert said in err
    assert err.count("\n") == 1


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16")),
        *(packer.compress(CLEAN.encode()) for packer in (gzip, bz2, lzma)),
        bz2.compress(CLEAN.encode(), 1),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r")),
        CLEAN.replace("é", "e\u0301"),
    ],
    ids=range(10),
)
def test_how_the_text_is_stored_does_not_matter(content, read):
    assert read(content, f'identical(read.csv("f.csv"), {EXPECTED})') == ("[1] TRUE\n", "")


def test_only_a_quote_that_starts_a_cell_opens_it(read):
    content = 'size,n\n5" nail,1\n7.5",2\na "big" one,3\n  "4, or 5" ,4\n'
    out, _ = read(content, 'writeLines(read.csv("f.csv")$size)')
    assert out == '5" nail\n7.5"\na "big" one\n4, or 5\n'


def test_two_kinds_of_quote_are_refused(read):
    with pytest.raises(RxError, match=r"'f\.csv', line 3: a quote"):
        read("# note\n'a b' 1\n\"c\" 2\n", 'read.table("f.csv")')


def test_a_quoted_cell_may_span_many_lines(read):
    content = "a,b\n" + "x,1\n" * 1000 + '"' + "y\n" * 3000 + '",2\nz,3\n'
    code = 'd <- read.csv("f.csv"); cat(nrow(d), nchar(d$a[1001]), d$b[1001:1002])'
    assert read(content, code).out == "1002 6000 2 3"


def test_a_large_file_is_held_to_its_arguments(read):
    content = "a,b\n" + "1000,2000\n" * 30_000 + "-99,-99.0\n"
    code = 'cat(unlist(read.csv("f.csv", na.strings = "-99")[30001, ]))'
    assert read(content, code).out == "NA -99"
    with pytest.raises(RxError, match="line 30003: 1 cell "):
        read(content + "1\n", 'read.csv("f.csv", fill = FALSE)')


@pytest.mark.parametrize(
    ("content", "arguments", "names", "first"),
    [
        ("a;b\n1;2\n", 'sep = ","', "a.b", "1;2"),
        ("a;b\n1,5;2\n", 'dec = "."', "a b", "1,5"),
        ("a\nn/a\n1\n", 'na.strings = "NA"', "a", "n/a 1"),
        ("a,b\n x,1\n", "strip.white = FALSE", "a b", " x"),
        ("a,b\n1, x\n ?, y\n", 'na.strings = " ?"', "a b", "1 NA"),
        ("a,b\n1,2\n,\n", "blank.lines.skip = TRUE", "a b", "1 NA"),
        ("Title,\na,b\n1,2\n", "skip = 0", "Title X", "a 1"),
        ('a\n"1,234"\n', 'dec = "."', "a", "1234"),
        ('a\n"1,234"\n', 'dec = ","', "a", "1.234"),
        ("Trial, year 1\na;b\nx;2,5\ny;3,5\n", "", "a b", "x y"),
        ("a,b,,d\np,q,r,s\nt,u,1,v\n", "", "a b X d", "p t"),
        ("a;b,c\n1;2,x\n3;4,y\n", "", "a.b c", "1;2 3;4"),
        ("a;b\n1.234;2,5\n", "", "a b", "1234"),
        ('a,b\n"1,234",2.5\n', "", "a b", "1234"),
    ],
)
def test_arguments_and_then_other_columns_settle_a_doubt(content, arguments, names, first, read):
    code = f'd <- read.csv("f.csv", {arguments}); cat(names(d), ":", d[[1]])'
    assert read(content, code).out == f"{names} : {first}"


@pytest.mark.parametrize(
    ("content", "cure", "first"),
    [
        ('a,b\n"1,234",1\n', 'dec = ","', "1,234"),
        ('a,b\n"1,2",1\n', 'dec = ","', "1,2"),
        ("a,b\n03/04/2025,1\n", "'format'", "03/04/2025"),
        ("g;mass, kg\na;1,5\nb;2,5\n", "'sep'", "a b"),
        ("a,b\nkg,cm\n1,2\n", "skip = 2", "kg 1"),
        ("a,b\nx,1\ny,2\nTotal,9\n", "nrows", "x y Total"),
        ("1,2\n3,4\n5,7\n", "header = FALSE", "3 5"),
        ("x y\n1 2\n2 3\n", "read.table()", "1 2 2 3"),
        ("7,,\na,b,c\n1,2,3\n4,5,6\n", "skip = 1", "a 1 4"),
    ],
)
def test_a_doubt_keeps_the_cells_and_names_the_cure(content, cure, first, read):
    out, err = read(content, 'cat(read.csv("f.csv")[[1]])')
    assert out == first
    assert cure in err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n" + "1,2\n" * 6 + "1,2,3\n", "line 8: 3 cells"),
        ("a,b\n1,2\n1,2,3\n1,2\n", "line 3: 3 cells"),
        ('a,b\n"x\ny",1\n"z,2\n"w",3\n', "line 4: a quote"),
        ("a,b\n" + "1,x\n" * 99_999 + '1,"x\n2,y\n', "line 100001: a quote"),
        ('a,b\n1,2\n3,\t"x,y"\n', "line 3: a quote"),
        ("<!DOCTYPE html>\n<html>", "web page"),
        (gzip.compress(b"a,b\n")[:-5], "cannot unpack"),
    ],
    ids=range(7),
)
def test_a_broken_file_is_named(content, message, read):
    with pytest.raises(RxError, match=message) as caught:
        read(content, 'read.csv("f.csv")')
    assert "f.csv" in caught.value.message


@pytest.mark.parametrize("last", ["7", "7.5", "n/a", "3000000000"])
def test_a_large_file_keeps_every_digit_whatever_comes_last(last):
    numbers = np.random.default_rng(1).standard_normal(20_000) * 1e5
    rows = [f"{x!r},{n},{'ab'[n % 2]}" for n, x in enumerate(numbers.tolist())]
    Path("f.csv").write_text("\n".join(["Title", "x,n,g", *rows, f"NA,{last},NA"]))
    with Session() as session:
        session.run('d <- read.csv("f.csv"); kind <- typeof(d$n)')
        table, kind = session["d"], session["kind"]
    assert table["x"].tolist()[:-1] == numbers.tolist()
    assert table["n"].tolist()[:-1] == list(range(20_000))
    assert table.iloc[-1].isna().tolist() == [True, last == "n/a", True]
    assert kind == ("integer" if last in ("7", "n/a") else "double")


@pytest.mark.parametrize(
    ("content", "call"),
    [
        ("1,2\n3,4\n", 'read.csv("f.csv", header = TRUE)'),
        ("1,2\n3,4\n", 'read_csv("f.csv", col_names = TRUE)'),
        ("1,2\n3,4\n", 'fread("f.csv")'),
        ("x y\n1 2\n", 'read.csv("f.csv", sep = ",")'),
        ("full name\nAda Byron\n", 'read.csv("f.csv")'),
    ],
)
def test_no_doubt_draws_no_note(content, call, read):
    assert read(content, f"d <- {call}") == ("", "")


def test_a_failed_write_leaves_the_old_file(read):
    with pytest.raises(RxError, match="list"):
        read("good", 'd <- data.frame(a = 1:2); d$b <- list(1, 2:3); write.csv(d, "f.csv")')
    assert Path("f.csv").read_text() == "good"


def test_a_workbook_with_a_title_dates_and_gaps(printed):
    book = Workbook()
    rows = [["Trial"], [], ["day", "x", "code"], [date(2024, 3, 5), 0.1, "007"], [None, "n/a", "1"]]
    for row in [*rows, [date(2024, 3, 7), 3, None]]:
        book.active.append([None, *row])
    book.save("f.xlsx")
    out = printed('d <- read_excel("f.xlsx"); cat(names(d), format(d$day), d$x, d$code)')
    assert out == "day x code 2024-03-05 NA 2024-03-07 0.1 NA 3 007 1 NA"
    with pytest.raises(RxError, match="no sheet 'Sheets'"):
        printed('read_excel("f.xlsx", sheet = "Sheets")')


def test_stata_labels(printed):
    table = pd.DataFrame({"arm": [2, 1, 3], "y": [0.5, None, 1]})
    table.to_stata("f.dta", write_index=False, value_labels={"arm": {1: "low", 2: "high"}})
    out = printed('d <- read_dta("f.dta"); cat(d$arm, d$y, levels(as_factor(d)$arm))')
    assert out == "2 1 3 0.5 NA 1 low high 3"


@pytest.mark.parametrize("reader", ["read_excel", "read_parquet", "read_dta", "readRDS", "load"])
def test_the_wrong_kind_of_file_is_named(reader, read):
    with pytest.raises(RxError, match=r"'f\.csv'"):
        read(CLEAN, f'{reader}("f.csv")')


@pytest.fixture
def server():
    """A server on the loopback address, with a table, a page that stalls, and nothing else."""
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/slow":
                finished.wait(10)
            elif self.path in ("/my%20rows.csv", "/cut"):
                self.send_response(200)
                self.send_header("Content-Length", str(len(CLEAN.encode()) + (self.path == "/cut")))
                self.end_headers()
                self.wfile.write(CLEAN.encode())
            else:
                self.send_error(404)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        finished.set()
        httpd.shutdown()


def test_urls(server, printed, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert printed(f'identical(read.csv(url("{server}/my rows.csv")), {EXPECTED})') == "[1] TRUE\n"
    with pytest.raises(RxError, match="/absent': the server answered 404"):
        printed(f'read_csv("{server}/absent")')
    with pytest.raises(RxError, match="/cut': the transfer stopped"):
        printed(f'read.csv("{server}/cut")')
    with pytest.raises(RxError, match=r"no answer in 0\.1 seconds"):
        printed(f'options(timeout = 0.1); read.csv("{server}/slow")')
