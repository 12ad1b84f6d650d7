"""The errors and warnings that have already been shown."""

from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import NULL, Value, Vector, list_of


@builtin("geterrmessage")
def last_error(context: Context) -> str:
    """The text of the last error that `try` caught.

    > try(stop("no", call. = FALSE), silent = TRUE); geterrmessage()
    [1] "Error : no\\n"
    """
    return context.evaluator.conditions.last_error


@builtin("warnings")
def last_warnings(context: Context) -> Value:
    """The last 50 warnings that were shown, as the names of a list.

    > length(warnings())
    [1] 0
    """
    messages = context.evaluator.conditions.last_warnings
    return list_of([NULL] * len(messages), messages).with_class("warnings")


@builtin("print.warnings")
def print_warnings(context: Context, x: Vector) -> Invisible:
    """Show warnings again, on standard error."""
    lines = (f"{number}: {text}\n" for number, text in enumerate(x.names or (), 1))
    if len(x):
        context.console.write_message("Warning messages:\n" + "".join(lines))
    return Invisible(x)
