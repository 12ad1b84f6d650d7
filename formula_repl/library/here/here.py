"""Paths from the top of a project."""

from functools import cached_property
from pathlib import Path

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import SessionState
from formula_repl.values.coerce import text_items
from formula_repl.working_folder import current_folder

_SIGNS_OF_A_PROJECT = (".here", "*.Rproj", "DESCRIPTION", "_quarto.yml", "renv.lock", ".git")


class Project(SessionState):
    """The top of the project, which is settled when it is first asked for."""

    @cached_property
    def top(self) -> Path:
        tops = (f for f in _upwards() if any(any(f.glob(sign)) for sign in _SIGNS_OF_A_PROJECT))
        return next(tops, current_folder())


def _upwards() -> list[Path]:
    return [current_folder(), *current_folder().parents]


@builtin("here")
def here(context: Context, dots: Dots) -> list[str]:
    """A path from the nearest folder, going up, that has a .here, .Rproj or .git in it.

    > basename(here("data", "cars.csv"))
    [1] "cars.csv"
    """
    paths = text_items(context.call("file.path", *dots.values)) if len(dots) else [""]
    return [(context.state(Project).top / path).as_posix() for path in paths]


@builtin("i_am", snake_case=True)
def i_am(context: Context, path: str) -> Invisible:
    """Take for the top of the project the folder from which `path` leads to this script.

    > writeLines("", "fit.R"); i_am("fit.R")
    """
    if (top := next((f for f in _upwards() if (f / path).exists()), None)) is None:
        raise RxError(f"there is no '{path}' in the working directory or any folder above it")
    context.state(Project).top = top
    return Invisible(None)
