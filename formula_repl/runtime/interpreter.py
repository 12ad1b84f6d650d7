"""The top level: run statements one by one, printing the values that are visible."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from formula_repl.errors import QuitError, RxError, as_rx_error, listener
from formula_repl.runtime import assignment, control, shortcuts
from formula_repl.runtime.conditions import Quit
from formula_repl.runtime.console import Console
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import Evaluator
from formula_repl.syntax.nodes import Call, Name, Node
from formula_repl.values.core import NULL, Value
from formula_repl.values.environment import Environment
from formula_repl.working_folder import WorkingFolder, working_folder

SYNTAX = {**control.FORMS, **assignment.FORMS, **shortcuts.FORMS}

# Room for the deepest expression and call stack that our own limits allow.
_PYTHON_DEPTH = 100_000


class Interpreter(Evaluator):
    def __init__(self, library: Environment, console: Console) -> None:
        super().__init__(library, dict(SYNTAX), console)
        self.folder = WorkingFolder()

    def run(self, statements: Iterable[Node], *, echo: bool = True) -> Value:
        """Run statements in the workspace, and return the last one's value."""
        value: Value = NULL
        try:
            for statement in statements:
                with self.running(statement) as context:
                    value = self.evaluate(statement, self.workspace)
                    if echo and self.visible:
                        context.call("print", value)
        finally:
            with self.running():
                for state in list(self.states.values()):
                    state.after_run()
        return value

    def close(self) -> None:
        """Finish whatever is still open, such as a plot's file."""
        with self.running():
            for state in list(self.states.values()):
                state.close()

    @contextmanager
    def running(self, statement: Node | None = None) -> Iterator[Context]:
        """Set Python up to run R code, and let only `RxError` describe its failures."""
        span = None if statement is None else statement.span
        depth, token = sys.getrecursionlimit(), listener.set(self.conditions)
        folder_token = working_folder.set(self.folder)
        sys.setrecursionlimit(max(depth, _PYTHON_DEPTH))
        try:
            with np.errstate(all="ignore"):
                yield Context(self, self.workspace, Call(Name("eval"), (), span))
        except RxError as error:
            error.span = error.span or span
            raise
        except (control.Break, control.Next):
            raise RxError("'break' or 'next' is used outside a loop", span) from None
        except Quit as leaving:
            raise QuitError(leaving.status) from None
        except BrokenPipeError:
            raise
        except Exception as error:
            failure = as_rx_error(error, "this code")
            failure.span = span
            raise failure from error
        finally:
            sys.setrecursionlimit(depth)
            listener.reset(token)
            working_folder.reset(folder_token)
