"""A Python function that R code can call."""

from collections.abc import Callable
from typing import Any

from formula_repl.errors import RxError
from formula_repl.io.pandas.from_python import from_python
from formula_repl.runtime.evaluator import Dispatch, Evaluator, Primitive
from formula_repl.syntax.nodes import Call, Name, Node
from formula_repl.values.core import Value
from formula_repl.values.environment import Argument, Environment


class PythonFunction(Primitive):
    """`export` converts each argument, as for the results of a session."""

    def __init__(
        self, name: str, function: Callable[..., Any], export: Callable[[Value], Any]
    ) -> None:
        self.name, self.function, self.export = name, function, export

    def to_syntax(self) -> Node:
        return Name(self.name)

    def invoke(
        self,
        evaluator: Evaluator,
        arguments: list[Argument],
        call: Call,
        env: Environment,
        dispatch: Dispatch | None,
    ) -> Value:
        given = [(name, self.export(promise.force())) for name, promise in arguments]
        named = {name: thing for name, thing in given if name}
        try:
            result = self.function(*(thing for name, thing in given if not name), **named)
        except Exception as error:
            message = f"the Python function {self.name}() raised {type(error).__name__}: {error}"
            raise RxError(message) from error
        evaluator.visible = result is not None
        return from_python(result)
