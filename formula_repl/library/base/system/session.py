"""The session itself: running a file, asking the user, and leaving."""

import gc
import os
from typing import Literal

from formula_repl.errors import RxError, Source, advise, listing, note, warn
from formula_repl.io.text import decode
from formula_repl.library.arguments.sources import opened
from formula_repl.library.base.system.versions import version, version_string
from formula_repl.library.storing import SavedValues
from formula_repl.runtime.builtins.converters import Dots, NoEffect, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.command_line import CommandLine
from formula_repl.runtime.conditions import Quit
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import SessionState
from formula_repl.syntax.deparse import deparse_lines
from formula_repl.syntax.parser import parse
from formula_repl.values.coerce import as_text, text_items
from formula_repl.values.core import NULL, Value, Vector, logicals, strings
from formula_repl.values.environment import Environment, LazyDots
from formula_repl.values.record import wrap


class ProcessVariables(SessionState):
    """The session's copy of the process's environment variables."""

    def __init__(self) -> None:
        self.values = dict(os.environ)


def _code_in(context: Context, file: Vector) -> Source:
    raw, report = opened(context, file)
    return Source(decode(raw, report.name).replace("\r\n", "\n").replace("\r", "\n"), report.name)


@builtin("source")
def source(
    context: Context,
    file: Vector,
    local: Environment | bool = False,
    *,
    echo: bool = False,
    print_eval: bool | None = None,
    encoding: NoEffect[str] = "unknown",
) -> Invisible:
    """Run a file of R code. Its values are shown only if printed, or with `print.eval`.

    > name <- tempfile(); writeLines("n <- 3", name); source(name); n
    [1] 3
    """
    env = local if isinstance(local, Environment) else context.env
    env = env if local else context.evaluator.workspace
    value: Value = NULL
    visible = False
    for statement in parse(_code_in(context, file)):
        if echo:
            context.write("\n> " + "\n+ ".join(deparse_lines(statement)) + "\n")
        value, visible = context.evaluate(statement, env), context.evaluator.visible
        if visible and (echo if print_eval is None else print_eval):
            context.call("print", value)
    return Invisible({"value": value, "visible": visible})


@builtin("dget")
def dget(context: Context, file: Vector) -> Value:
    """The value of the code in a file, such as dput wrote.

    > dput(c(a = 1.5), "b.txt"); dget("b.txt")
      a
    1.5
    """
    value: Value = NULL
    scope = Environment(context.evaluator.workspace)
    for statement in parse(_code_in(context, file)):
        value = context.evaluate(statement, scope)
    return value


@builtin("commandArgs")
def command_args(context: Context, trailingOnly: bool = False) -> list[str]:
    """The words after the script's name, as in `rx fit.R data.csv`; or the whole command.

    > commandArgs(trailingOnly = TRUE)
    character(0)
    """
    command = context.state(CommandLine)
    if trailingOnly:
        return command.arguments
    script = [f"--file={command.script}"] if command.script else []
    return ["rx", *script, *(["--args", *command.arguments] if command.arguments else [])]


@builtin("interactive")
def interactive(context: Context) -> bool:
    """Is a person typing at the prompt?

    > interactive()
    [1] FALSE
    """
    return context.console.interactive


@builtin("readline")
def readline(context: Context, prompt: str = "") -> str:
    """Ask the person at the prompt for a line. A script gets "" and carries on.

    > answer <- readline("Ready? ")
    Ready?
    """
    if not context.console.interactive:
        context.write(prompt + "\n")
        return ""
    try:
        return input(prompt).strip()
    except EOFError:
        return ""


@builtin("Sys.getenv")
def sys_getenv(context: Context, x: Strings, unset: Vector | None = None) -> Vector:
    """The values of the process's environment variables.

    > Sys.getenv("NO_SUCH_VARIABLE", "none")
    [1] "none"
    """
    fallback = as_text(unset).items()[0] if unset is not None and len(unset) else ""
    known = context.state(ProcessVariables).values
    return strings((known.get(name, fallback) for name in x), x if len(x) > 1 else None)


@builtin("Sys.setenv")
def sys_setenv(context: Context, dots: Dots) -> Invisible:
    """Set environment variables, for `Sys.getenv` alone: the process keeps its own.

    > Sys.setenv(COURSE = "stats"); Sys.getenv("COURSE")
    [1] "stats"
    """
    if dots.unnamed:
        raise RxError("all arguments must be named")
    if "TZ" in dots.named:
        raise RxError("the time zone cannot be set here", hint="Give tz = to the date functions.")
    given = {name: "".join(text_items(value)) for name, value in dots.named.items()}
    context.state(ProcessVariables).values.update(given)
    return Invisible(logicals([True] * len(given)))


@builtin("Sys.setlocale", "Sys.getlocale", stands_in="keeps English dates and sorting")
def locale(category: str = "LC_ALL", locale: str = "") -> str:
    """Accept a request for a locale. Text is always UTF-8, and dates are always in English.

    > invisible(Sys.setlocale("LC_TIME", "C"))
    """
    if locale and not locale.lower().startswith(("c.", "en", "us", "posix")) and locale != "C":
        warn(f'the locale "{locale}" cannot be set: dates and sorting stay English')
        return ""
    if locale in ("C", "POSIX") and category in ("LC_ALL", "LC_COLLATE"):
        advise("text still sorts as a A b B, not in the C locale's order")
    return locale or "C.UTF-8"


@builtin("utils::sessionInfo")
def session_info() -> Value:
    """Say what ran the script, for the end of a report.

    > info <- sessionInfo()
    """
    return wrap({"R.version": version()}).with_class("sessionInfo")


@builtin("print.sessionInfo")
def print_session_info(context: Context, x: Value) -> Invisible:
    """Show the version."""
    context.write_lines([version_string()])
    return Invisible(x)


@builtin("utils::View", stands_in="opens no window")
def view(x: Value, title: str = "") -> None:
    """Accept a request for a spreadsheet window, though none is opened.

    > if (interactive()) View(cars)
    """
    note("View() opens no window here; print the data, or its head(), to see it.")


@builtin("utils::install.packages", stands_in="installs nothing")
def install_packages(pkgs: Strings, dots: LazyDots) -> None:
    """Accept a request for packages. Nothing is installed: what is provided is always there.

    > if (!require(splines)) install.packages("splines")
    """
    note(f"Nothing was installed: formula-repl has no packages to add ({listing(pkgs)}).")


@builtin("gc")
def collect_garbage(
    verbose: NoEffect[bool] = False, reset: NoEffect[bool] = False, full: NoEffect[bool] = True
) -> None:
    """Free the memory that nothing refers to. No table of usage is shown.

    > invisible(gc())
    """
    gc.collect()


@builtin("q", "quit")
def quit_(
    context: Context, save: Literal["default", "yes", "no", "ask"] = "default", status: int = 0
) -> None:
    """Leave, with an exit status. "yes" saves the workspace in .RData; by default the prompt asks.

    > if (FALSE) q(status = 1)
    """
    if save == "yes":
        context.call("save.image")
    context.state(SavedValues).is_settled = save in ("yes", "no")
    raise Quit(status)
