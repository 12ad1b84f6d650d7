import _thread
import threading

import pytest

from formula_repl import RxError, Session
from formula_repl.errors import Source

NESTED = """inner <- function(x) log(x)
outer <- function(x) sapply(x, inner)
outer("a")
"""


def test_an_error_inside_functions_names_its_callers(capsys):
    session = Session()
    with pytest.raises(RxError) as failure:
        session.run(Source(NESTED, "fit.R"))
    lines = str(failure.value).splitlines()
    assert lines[0].startswith("fit.R:1: non-numeric")
    assert lines[-2:] == ["  in sapply(x, inner) at fit.R:2", '  in outer("a") at fit.R:3']
    session.run("try(stop('caught'), silent = TRUE); traceback()")
    assert capsys.readouterr().out.splitlines() == [
        "3: log(x) at fit.R#1",
        "2: FUN(X[[i]]) at fit.R#2",
        '1: outer("a") at fit.R#3',
    ]


@pytest.mark.parametrize("body", ["f()", "g()"])
def test_a_deep_stack_is_cut_short(body):
    with pytest.raises(RxError) as failure:
        Session().run(f"f <- function() {body}; g <- function() f(); f()")
    assert len(str(failure.value).splitlines()) <= 15


def test_our_own_warning_comes_once_for_each_place(capsys):
    Session().run(Source("for (i in 1:3) cars$sped\ncars$sped", "fit.R"))
    assert [line[:16] for line in capsys.readouterr().err.splitlines()] == [
        "Warning: fit.R:1",
        "Warning: fit.R:2",
    ]


def test_our_own_warning_can_be_made_fatal():
    session = Session()
    session.run("f <- function() cars$sped; f(); options(warn = 2); suppressWarnings(f())")
    with pytest.raises(RxError, match=r"\(converted from warning\) there is no column"):
        session.run("f()")


@pytest.mark.parametrize("loop", ["repeat {}", "for (i in 1:1e9) i", "while (TRUE) try(f())"])
def test_an_interrupt_stops_a_loop(loop):
    session = Session()
    session.run("f <- function() 1")
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, _thread.interrupt_main).start()
        session.run(loop)
    assert session.eval("f()") == 1
