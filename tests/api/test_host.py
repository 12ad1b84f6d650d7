"""A session leaves the Python process that hosts it, and other sessions, as it found them."""

from pathlib import Path

import pytest

from formula_repl import Session


def test_each_session_has_its_own_working_folder(tmp_path):
    start, sessions = Path.cwd(), {}
    for name in "ab":
        (tmp_path / name).mkdir()
        sessions[name] = Session(folder=str(tmp_path / name), name=name)
        sessions[name].run("setwd(folder)")
    for session in sessions.values():
        session.run("writeLines(name, 'name.txt')")
    assert Path.cwd() == start
    assert Session().eval("getwd()") == start.as_posix()
    for name, session in sessions.items():
        assert (tmp_path / name / "name.txt").read_text() == name + "\n"
        assert session.eval("readLines('name.txt')") == name


@pytest.mark.parametrize(
    ("write", "read"),
    [
        ("write.csv(cars, 'f')", "read.csv('f')"),
        ("saveRDS(cars, 'f')", "readRDS('f')"),
        ("cat('x <- 1\\n', file = 'f', append = TRUE)", "source('f')"),
        ("sink('f'); print(1); sink()", "stopifnot(file.exists('f'), list.files() == 'f')"),
        ("dir.create('f')", "setwd('f'); stopifnot(basename(getwd()) == 'f')"),
        ("png('f'); setwd('..'); plot(1:3); dev.off()", "stopifnot(!file.exists('f'))"),
    ],
)
def test_files_start_in_the_working_folder(tmp_path, write, read):
    (folder := tmp_path / "inner").mkdir()
    with Session(folder=str(folder)) as session:
        session.run(f"setwd(folder); {write}; {read}")
    assert (folder / "f").exists()
