"""Parquet files, and datasets whose files differ."""

import gzip
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow.parquet import write_table

from formula_repl import RxError, Session


def test_each_text_file_is_read_on_its_own_terms(printed):
    Path("parts").mkdir()
    Path("parts/a.csv").write_text("x,y\n1,3\n2,5\n")
    Path("parts/b.csv").write_text("March\ny;x\n4;1,5\n6;2,5\n")
    Path("parts/c.csv.gz").write_bytes(gzip.compress(b"x,y\n3,7\n"))
    Path("parts/d.tsv").write_text("x\ty\n4\t9\n")
    code = 'm <- lm(y ~ x, open_dataset("parts")); cat(nobs(m), round(coef(m), 9))'
    assert printed(code) == "6 1 2"


def test_a_file_that_is_left_out_is_named(capsys):
    Path("a.csv").write_text("x\n1\n")
    Path("b.txt").write_text("x\n2\n")
    with Session() as session:
        session.run('d <- open_dataset(".")')
    assert "b.txt" in capsys.readouterr().err


def test_later_files_are_not_narrowed(printed):
    first = {"n": pa.array([1], pa.int8()), "x": pa.array([1], pa.float32()), "k": [1]}
    write_table(pa.table(first), "a.parquet")
    write_table(pa.table({"n": [1000], "x": [0.1], "k": [0.5]}), "b.parquet")
    code = 'd <- as.data.frame(open_dataset(".")); cat(d$n, d$x[2] == 0.1, d$k)'
    assert printed(code) == "1 1000 TRUE 1 0.5"
    write_table(pa.table({"n": ["one"]}), "c.parquet")
    with pytest.raises(RxError, match=r"'n' is string in '.*c\.parquet'"):
        printed('open_dataset(".")')


def test_lists_structs_long_ids_and_offsets(printed):
    columns = {
        "tags": [["a", "b"], None, []],
        "place": [{"x": 1}, {"x": 2}, None],
        "pairs": pa.array([[("k", 1)], [], []], pa.map_(pa.string(), pa.int64())),
        "id": [2**53 + 1, 2**53, 1],
        "at": pa.array([0, 1, None], pa.timestamp("s", "+05:30")),
        "clock": pa.array([60, 0, None], pa.time32("s")),
    }
    write_table(pa.table(columns), "f.parquet")
    code = """d <- read_parquet("f.parquet"); shown <- capture.output(print(d))
    cat(lengths(d$tags), d$place$x, d$pairs[[1]]$key, d$id[1], format(d$at[1]), d$clock[1])"""
    assert printed(code) == "2 0 0 1 2 NA k 9007199254740993 1970-01-01 05:30:00 60"


def test_a_frame_comes_back_from_parquet_as_it_was(printed):
    code = """d <- data.frame(x = c(0.1, NA, NaN), n = c(1L, NA, 3L), s = c("a", NA, ""),
        f = factor(c("z", NA, "a"), c("z", "a")), ok = c(TRUE, NA, FALSE),
        day = as.Date("2024-03-05") + c(0, NA, 1),
        at = as.POSIXct("2024-03-05 10:00", tz = "Asia/Tokyo") + c(0.25, NA, 1))
    write_parquet(d, "f.parquet"); cat(mapply(identical, d, read_parquet("f.parquet")))"""
    assert printed(code) == " ".join(["TRUE"] * 7)
