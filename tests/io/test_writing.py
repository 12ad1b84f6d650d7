"""Writing loses nothing and shows nothing that was private; a script gets its pipe and words."""

import io
from pathlib import Path

import pytest

from formula_repl import RxError, Session
from formula_repl.atomic_write import whole_file
from formula_repl.cli import main


@pytest.mark.parametrize(
    "code", ['write.csv(cars, "f")', 'sink("f")', 'cat(1, file = "f", append = TRUE)']
)
def test_a_read_only_file_stays(code, printed):
    Path("f").write_text("raw")
    Path("f").chmod(0o444)
    with pytest.raises(RxError, match="read-only"):
        printed(code)
    assert Path("f").read_text() == "raw"


def test_the_draft_of_a_private_file_is_private():
    Path("f").touch(0o640)
    with whole_file("f") as draft:
        draft.write_text("secret")
        assert draft.stat().st_mode & 0o077 == 0
    assert Path("f").stat().st_mode & 0o777 == 0o640


def test_a_sink_writes_as_it_goes(printed):
    assert printed('sink("f"); print(1); seen <- readLines("f"); sink(); cat(seen)') == "[1] 1"


def test_a_sink_that_is_left_open_has_lost_nothing():
    with Session() as session:
        session.run('sink("f"); print(1)')
    assert Path("f").read_text() == "[1] 1\n"


def test_write_csv_keeps_fractions_of_a_second(printed):
    code = 'write_csv(data.frame(t = as.POSIXct("2024-01-01", tz = "UTC") + c(0, 0.25)), stdout())'
    assert printed(code) == "t\n2024-01-01T00:00:00Z\n2024-01-01T00:00:00.25Z\n"


@pytest.mark.parametrize(
    ("words", "seen"),
    [("a.csv 0.9", "a.csv 0.9"), ("--level 0.9 -x", "--level 0.9 -x"), ("a -- -i", "a -i")],
)
def test_a_script_gets_its_arguments(words, seen, capsys):
    Path("fit.R").write_text("cat(commandArgs(trailingOnly = TRUE))")
    assert main(["fit.R", *words.split()]) == 0
    assert capsys.readouterr().out == seen


def test_a_script_reads_its_pipe(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"title\nx;y\n1;2\n")))
    code = 'con <- file("stdin", "r"); cat(readLines(con, 1), read.csv(con)$y)'
    assert main(["-e", code]) == 0
    assert capsys.readouterr().out == "title 2"
