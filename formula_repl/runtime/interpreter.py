"""The top level: run statements one by one, printing the values that are visible."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import cast

import numpy as np

from formula_repl.errors import QuitError, RxError, as_rx_error, listener
from formula_repl.runtime.closures import closure_entry
from formula_repl.runtime.compiler.control import Break, Next
from formula_repl.runtime.compiler.rules import compile_node
from formula_repl.runtime.conditions import Quit
from formula_repl.runtime.console import Console
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import Entry, Evaluator, HostEntry, Primitive
from formula_repl.runtime.host import process_settings, with_room
from formula_repl.runtime.matching import Written
from formula_repl.syntax.nodes import Call, Name, Node
from formula_repl.values.core import NULL, Value
from formula_repl.values.environment import (
    Closure,
    Code,
    Environment,
    Function,
    HostFunction,
    rebound_names,
)
from formula_repl.working_folder import WorkingFolder, working_folder


class Interpreter(Evaluator):
    def __init__(self, library: Environment, console: Console) -> None:
        super().__init__(library, console)
        self.folder = WorkingFolder()

    def compile(self, node: Node, ending: str = "") -> Code:
        return compile_node(self, node, ending)

    def entry(self, function: Function, args: Written) -> Entry:
        if isinstance(function, Closure):
            return closure_entry(self, function.definition, args)
        if isinstance(function, HostFunction):
            return HostEntry(function, args)
        return cast(Primitive, function).entry(args)

    def run(self, statements: Iterable[Node], *, echo: bool = True) -> Value:
        """Run statements in the workspace, and return the last one's value."""
        with process_settings():
            return with_room(lambda: self._run(statements, echo))

    def _run(self, statements: Iterable[Node], echo: bool) -> Value:
        value: Value = NULL
        try:
            for statement in statements:
                with self.running(statement) as context:
                    value = self.evaluate(statement, self.workspace)
                    if echo and self.visible:
                        context.call("print", value)
        except RxError as error:
            self.conditions.last_calls = error.calls()
            raise
        finally:
            with self.running():
                for state in list(self.states.values()):
                    state.after_run()
        return value

    def close(self) -> None:
        """Finish whatever is still open, such as a plot's file."""
        with self.running():
            for state in sorted(self.states.values(), key=lambda state: state.closes_last):
                state.close()

    @contextmanager
    def running(self, statement: Node | None = None) -> Iterator[Context]:
        """Set Python up to run R code, and let only `RxError` describe its failures."""
        span = None if statement is None else statement.span
        listening = listener.set(self.conditions)
        placed = working_folder.set(self.folder)
        watching = rebound_names.set(self.rebound)
        try:
            with process_settings(), np.errstate(all="ignore"):
                yield Context(self, self.workspace, Call(Name("eval"), (), span))
        except RxError as error:
            error.span = error.span or span
            raise
        except (Break, Next):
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
            listener.reset(listening)
            working_folder.reset(placed)
            rebound_names.reset(watching)
