"""Data that is drawn at random in the call, as in `glm(y ~ x, data = simulate_rows(100))`.

Many of R's functions run that code more than once. A seeded script gives R's numbers only if it
is run as often here. Code that draws nothing is run once.
"""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Call
from formula_repl.values.core import Value
from formula_repl.values.environment import Promise

_Implementation = TypeVar("_Implementation", bound=Callable[..., Any])


def draws_data(times: int, uses: int) -> Callable[[_Implementation], _Implementation]:
    """For a builtin whose `data` R runs so many times, using the result of one of those runs."""

    def decorate(function: _Implementation) -> _Implementation:
        @wraps(function)
        def with_data(*args: Any, **keywords: Any) -> Any:
            if isinstance(code := keywords.get("data"), Promise):
                keywords["data"] = _drawn(keywords["context"], code, times, uses)
            return function(*args, **keywords)

        signature = inspect.signature(function)
        parameters = dict(signature.parameters)
        parameters["data"] = parameters["data"].replace(annotation=Promise)
        vars(with_data)["__signature__"] = signature.replace(parameters=[*parameters.values()])
        return cast(_Implementation, with_data)

    return decorate


def _drawn(context: Context, code: Promise, times: int, uses: int) -> Value:
    # With no seed there is nothing to match, and so no need to load the generator.
    has_stream = ".Random.seed" in context.evaluator.workspace.variables
    if not (has_stream and isinstance(code.node, Call)):
        return code.force()
    from formula_repl.library.base.vectors.random import Randomness

    stream = context.state(Randomness).stream
    start, first = stream.position, code.force()
    if stream.position == start:
        return first
    runs = [first, *(context.evaluate(code.node, code.env) for _ in range(times - 1))]
    code.held = runs[uses - 1]
    return runs[uses - 1]
