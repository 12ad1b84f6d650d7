"""R's warnings as Python's, for the one-call functions and for `Fit`."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from formula_repl.errors import RxWarning
from formula_repl.runtime.interpreter import Interpreter


@contextmanager
def as_python_warnings(interpreter: Interpreter) -> Iterator[None]:
    """They are given once the R code has ended, so a filter that raises leaves it whole."""
    with interpreter.conditions.diverted() as messages:
        yield
    for message in dict.fromkeys(messages):
        warnings.warn(message, RxWarning, stacklevel=_depth_of_caller())


def _depth_of_caller() -> int:
    frame: FrameType | None = sys._getframe(1)
    depth = 1
    while frame and frame.f_globals.get("__name__", "").startswith(("formula_repl.", "contextlib")):
        frame, depth = frame.f_back, depth + 1
    return depth
