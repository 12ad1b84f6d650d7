"""Capturing code, with the place where it was written, to put into a verb with `!!`."""

from formula_repl.errors import RxError, Source
from formula_repl.library.rlang.quoting import Code, code_of, codes_of, passed_as
from formula_repl.runtime.assignment import name_in
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Name
from formula_repl.syntax.parser import parse
from formula_repl.values.core import Value, Vector, list_of
from formula_repl.values.environment import Environment, LazyDots, Promise
from formula_repl.values.language import Language, quoted


def _argument(context: Context, parameter: Promise) -> Code:
    if not isinstance(parameter.node, Name):
        raise RxError(f"{context.name}() takes the name of one of the function's arguments")
    return passed_as(context, parameter.node, parameter.env)


@builtin("quo")
def quosure(context: Context, expr: Promise) -> Value:
    """Some code, and the place where it was written.

    > ratio <- quo(dist / speed); mutate(cars[1, ], r = !!ratio)$r
    [1] 0.5
    """
    return code_of(context, expr).to_value()


@builtin("enquo")
def argument_quosure(context: Context, arg: Promise) -> Value:
    """In a function, the code that its caller wrote for an argument.

    > top <- function(d, v) summarise(d, m = max(!!enquo(v))); top(cars, dist)$m
    [1] 120
    """
    return _argument(context, arg).to_value()


@builtin("quos", "enquos", snake_case=True)
def quosures(context: Context, dots: LazyDots, _named: bool = False) -> Vector:
    """A list of quosures, for `!!!`.

    > names(select(cars, !!!quos(dist)))
    [1] "dist"
    """
    codes = codes_of(context, dots)
    if context.name == "enquos":
        codes = [
            passed_as(context, code.node, code.env)._replace(name=code.name)
            if isinstance(code.node, Name) and code.env is context.env
            else code
            for code in codes
        ]
    names = (code.title if _named else code.name or "" for code in codes)
    return list_of((code.to_value() for code in codes), names)


@builtin("expr")
def expression(context: Context, expr: Promise) -> Value:
    """Some code, with each `!!` filled in.

    > v <- sym("wt"); expr(mpg ~ !!v)
    mpg ~ wt
    """
    return quoted(code_of(context, expr).node)


@builtin("enexpr")
def argument_expression(context: Context, arg: Promise) -> Value:
    """In a function, the code that its caller wrote for an argument, without its place.

    > (function(v) enexpr(v))(a + b)
    a + b
    """
    return quoted(_argument(context, arg).node)


def _name_of(context: Context, code: Code) -> str:
    if (name := name_in(code.node)) is None:
        raise RxError(f"{context.name}() needs a name or a string, not {deparse(code.node)}")
    return name


@builtin("ensym")
def argument_symbol(context: Context, arg: Promise) -> Value:
    """In a function, the name that its caller wrote, in quotes or not.

    > (function(v) ensym(v))("wt")
    wt
    """
    return Language(Name(_name_of(context, _argument(context, arg))))


@builtin("as_name", "as_string")
def as_name(context: Context, x: Value) -> str:
    """A name, or a quosure of one, as a string.

    > as_name(quo(wt))
    [1] "wt"
    """
    return _name_of(context, Code.of_value(x, context.env))


@builtin("as_label", "quo_name")
def as_label(context: Context, x: Value) -> str:
    """Any code as a string.

    > as_label(quo(log(wt)))
    [1] "log(wt)"
    """
    code = Code.of_value(x, context.env)
    return (name_in(code.node) if context.name == "quo_name" else None) or code.title


@builtin("quo_get_expr")
def code_alone(context: Context, quo: Value) -> Value:
    """A quosure's code.

    > quo_get_expr(quo(a + b))
    a + b
    """
    return quoted(Code.of_value(quo, context.env).node)


@builtin("parse_expr")
def parse_one(x: str) -> Value:
    """The code that a string spells.

    > parse_expr("a > 1")
    a > 1
    """
    if len(nodes := parse(Source(x))) != 1:
        raise RxError(f"`x` must hold one expression, not {len(nodes)}")
    return quoted(nodes[0])


@builtin("eval_tidy")
def evaluate(
    context: Context, expr: Value, data: Value | None = None, env: Environment | None = None
) -> Value:
    """Run code or a quosure, with the columns of some data as variables.

    > eval_tidy(quo(max(dist)), cars)
    [1] 120
    """
    code = Code.of_value(expr, env or context.env)
    pronouns = Environment(code.env, {".env": code.env, ".data": data or list_of(())})
    return context.evaluate(code.node, data_mask(data, pronouns))


@builtin("print.quosure")
def print_quosure(context: Context, x: Value) -> Invisible:
    """Show a quosure's code and its place."""
    code = Code.of_value(x, context.env)
    place = "global" if code.env is context.evaluator.workspace else "local"
    context.write_lines(["<quosure>", f"expr: ^{deparse(code.node)}", f"env:  {place}"])
    return Invisible(x)
