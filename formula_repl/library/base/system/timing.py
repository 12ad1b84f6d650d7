"""Timing code, and waiting."""

import os
import time

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.converters import NoEffect, Numbers
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.arithmetic import arithmetic
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Vector, doubles
from formula_repl.values.environment import Promise

_PARTS = ("user.self", "sys.self", "elapsed", "user.child", "sys.child")
_LONGEST_SLEEP = 1e9


@builtin("proc.time")
def proc_time() -> Vector:
    """Seconds of processor time and of the clock. Subtract two readings to time something.

    > names(proc.time())[3]
    [1] "elapsed"
    """
    used = os.times()
    # `os.times` counts in ticks of 10 ms, where R has milliseconds.
    user = max(time.process_time() - used.system, 0)
    seconds = (user, used.system, time.monotonic(), used.children_user, used.children_system)
    return doubles((round(part, 3) for part in seconds), _PARTS).with_class("proc_time")


@builtin("system.time")
def system_time(expr: Promise, gcFirst: NoEffect[bool] = True) -> Vector:
    """How many seconds some code takes to run.

    > system.time(x <- sum(1:10))[["elapsed"]] >= 0
    [1] TRUE
    """
    start = proc_time()
    expr.force()
    return arithmetic("-", proc_time(), start)


@builtin("print.proc_time")
def print_proc_time(context: Context, x: Numbers) -> Invisible:
    """Show the user, system and elapsed seconds."""
    if len(x) != len(_PARTS):
        raise RxError("this is not a result of proc.time() or system.time()")
    user, system, elapsed, child_user, child_system = as_floats(x).tolist()
    seconds = [user + child_user, system + child_system, elapsed]
    context.call("print", doubles(seconds, ["user", "system", "elapsed"]))
    return Invisible(x)


@builtin("Sys.sleep")
def sys_sleep(time_: float) -> None:
    """Wait for some seconds.

    > Sys.sleep(0)
    """
    if not 0 <= time_ < _LONGEST_SLEEP:
        raise RxError("invalid 'time' value")
    time.sleep(time_)
