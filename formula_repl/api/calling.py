"""Call an R function with Python's arguments."""

from typing import Any

from formula_repl.api.warning import as_python_warnings
from formula_repl.runtime.interpreter import Interpreter
from formula_repl.syntax.nodes import Node
from formula_repl.values.core import Value


def call_r(interpreter: Interpreter, function: str, /, *args: Any, **named: Any) -> Value:
    """A named None is left out. Code, such as a formula, is run where the session's data is."""
    from formula_repl.io.pandas.from_python import from_python

    given = [(None, thing) for thing in args] + [
        (name, thing) for name, thing in named.items() if thing is not None
    ]
    with as_python_warnings(interpreter), interpreter.running() as context:
        arguments = [
            (name, context.evaluate(thing) if isinstance(thing, Node) else from_python(thing))
            for name, thing in given
        ]
        return context.call_with(function, arguments)
