"""A session leaves the Python process that hosts it, and other sessions, as it found them."""

import subprocess
import sys
import threading
import warnings
from datetime import UTC, datetime
from pathlib import Path

import pytest

from formula_repl import Session
from formula_repl.runtime.console import Console
from formula_repl.values import clock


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


def test_a_session_that_ends_first_does_not_lower_the_limit_for_another():
    before = sys.getrecursionlimit(), list(warnings.filters)
    early, late = Session(Gate()), Session(Gate())
    depths = []
    deep = "f <- function(n) if (n == 0) 0 else 1 + f(n - 1); cat(''); f(1500)"
    threads = [
        threading.Thread(target=lambda: early.run("cat('')")),
        threading.Thread(target=lambda: depths.append(late.eval(deep))),
    ]
    gates = [session.interpreter.console for session in (early, late)]
    for thread, gate in zip(threads, gates, strict=True):
        thread.start()
        assert gate.reached.wait(20)
    for thread, gate in zip(threads, gates, strict=True):
        gate.opened.set()
        thread.join()
    assert depths == [1500]
    assert (sys.getrecursionlimit(), warnings.filters) == before


class Gate(Console):
    """Holds a session in mid-run, with the filters changed as a library might have them."""

    def __init__(self):
        super().__init__()
        self.reached, self.opened = threading.Event(), threading.Event()

    def write(self, text):
        with warnings.catch_warnings(action="ignore"):
            self.reached.set()
            self.opened.wait(20)


SMALL_STACK = """
import threading
from formula_repl import RxError, Session

def work():
    for code in (
        "f <- function(n) sapply(n, f); f(1)",
        "e <- quote(eval(e)); eval(e)",
        "as.list.odd <- simplify2array; as.list(structure(1, class = 'odd'))",
    ):
        try:
            Session().run(code)
        except RxError as error:
            print(error.message)

work()
threading.stack_size(512 * 1024)
threading.Thread(target=work).start()
"""


def test_endless_recursion_stops_even_on_a_small_stack():
    done = subprocess.run([sys.executable, "-c", SMALL_STACK], capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("nested too deeply")) == (0, 6)


def test_times_before_1970_where_the_system_does_not_know_them(monkeypatch):
    class OnWindows(datetime):
        def astimezone(self, tz=None):
            if tz is None and self.replace(tzinfo=None) < datetime(1970, 1, 2):
                raise OSError(22, "Invalid argument")
            return super().astimezone(tz)

    monkeypatch.setattr(clock, "_EPOCH", OnWindows(1970, 1, 1, tzinfo=UTC))
    code = "x <- as.POSIXct(c('1950-06-01 12:30:00', NA)); paste(format(x), collapse = '|')"
    assert Session().eval(code) == "1950-06-01 12:30:00|NA"
