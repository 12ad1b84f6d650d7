"""Making and showing formulas."""

from formula_repl.errors import RxError, Source
from formula_repl.formula.from_text import parse_formula
from formula_repl.library.stats.models.model_setup import formula_of
from formula_repl.printing.values.any_value import environment_text
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse_lines
from formula_repl.syntax.nodes import Node
from formula_repl.values.core import Value
from formula_repl.values.environment import Environment
from formula_repl.values.language import Formula


def parsed_terms(labels: list[str]) -> Node:
    """The sum of terms that are given as text."""
    statements = parse_formula(Source(" + ".join(labels), "<terms>"))
    if len(statements) != 1:
        raise RxError("each term must be one expression")
    return statements[0]


@builtin("formula", generic=True)
def formula(context: Context, x: Value) -> Formula:
    """The formula of a fit, or one made from text.

    > formula(lm(mpg ~ ., mtcars[1:3]))
    mpg ~ cyl + disp
    """
    return formula_of(x, context.env)


@builtin("as.formula")
def as_formula(context: Context, object: Value, env: Environment | None = None) -> Formula:
    """Make a formula from text.

    > as.formula(paste("y ~", "a + b"))
    y ~ a + b
    """
    return formula_of(object, env or context.env)


@builtin("print.formula")
def print_formula(context: Context, x: Formula, showEnv: bool | None = None) -> Invisible:
    """Show a formula, and its environment if that is not the workspace."""
    context.write_lines(deparse_lines(x.node))
    if showEnv or (showEnv is None and x.env is not context.evaluator.workspace):
        context.write_lines([environment_text(x.env)])
    return Invisible(context.value_of("x"))


@builtin("offset")
def offset(object: Value) -> Value:
    """In a formula, a term whose coefficient is fixed at one.

    > coef(lm(dist ~ offset(4 * speed), cars))
    (Intercept)
         -18.62
    """
    return object
