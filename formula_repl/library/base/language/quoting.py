"""Code as data: quoting it, filling it in, running it and writing it out."""

from formula_repl.errors import RxError, Source
from formula_repl.library.base.language.environments import parent_frame
from formula_repl.library.base.system.text_files import write_text
from formula_repl.printing.values.any_value import closure_lines
from formula_repl.runtime.builtins.converters import Dots, NoEffect, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.syntax import parser
from formula_repl.syntax.deparse import deparse_lines
from formula_repl.syntax.nodes import (
    EMPTY,
    Arg,
    Call,
    Lambda,
    Name,
    Node,
    replace_names,
)
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.core import NULL, Value, Vector, is_list, list_of
from formula_repl.values.environment import Closure, Environment, LazyDots, Promise
from formula_repl.values.language import Language, as_node, call_from_parts, quoted


@builtin("quote")
def quote(expr: Promise) -> Value:
    """The code itself, not its value.

    > quote(a + b)
    a + b
    """
    return quoted(expr.node)


@builtin("substitute")
def substitute(context: Context, expr: Promise, env: Value | None = None) -> Value:
    """Code with each variable replaced: an argument by what the caller wrote, others by value.

    > substitute(y == a * x, list(a = 2))
    y == 2 * x
    """
    scope = context.env if env is None else data_mask(env, Environment(None))
    if scope is context.evaluator.workspace:
        return quoted(expr.node)

    def replacement(name: Name) -> Node | list[Arg]:
        binding = scope.binding(name.name)
        if isinstance(binding, LazyDots):
            return [Arg(label, promise.node) for label, promise in binding]
        if isinstance(binding, Promise):
            return name if binding.node is EMPTY else binding.node
        return name if binding is None else as_node(scope.get(name.name) or NULL)

    return quoted(replace_names(expr.node, replacement))


@builtin("bquote")
def bquote(context: Context, expr: Promise) -> Value:
    """Quote code, except the parts inside .( ), which are evaluated.

    > n <- 12
    > bquote(size == .(n))
    size == 12
    """

    def fill(node: Node) -> Node:
        if isinstance(node, Lambda):
            parameters = tuple(Arg(name, fill(default)) for name, default in node.parameters)
            return Lambda(parameters, fill(node.body))
        if not isinstance(node, Call):
            return node
        if node.head == "." and len(node.args) == 1:
            return as_node(context.evaluate(node.args[0].value))
        return Call(fill(node.function), tuple(Arg(n, fill(v)) for n, v in node.args), node.span)

    return quoted(fill(expr.node))


@builtin("eval", keeps_visibility=True)
def eval_(
    context: Context, expr: Value, envir: Value | None = None, enclos: Environment | None = None
) -> Value:
    """Run quoted code, perhaps with a data frame's columns or a list's parts as variables.

    > eval(quote(a + b), list(a = 1, b = 2))
    [1] 3
    """
    scope, result = data_mask(envir, enclos or context.env), expr
    context.evaluator.visible = True
    for part in as_vector(expr).data if expr.inherits("expression") else [expr]:
        result = context.evaluate(as_node(part), scope)
    return result


@builtin("evalq", keeps_visibility=True)
def evalq(
    context: Context, expr: Promise, envir: Value | None = None, enclos: Environment | None = None
) -> Value:
    """Like `eval`, with the code written as it is.

    > evalq(a + 1, list(a = 1))
    [1] 2
    """
    return eval_(context, quoted(expr.node), envir, enclos)


@builtin("eval.parent", keeps_visibility=True)
def eval_parent(context: Context, expr: Value, n: int = 1) -> Value:
    """Run quoted code where the current function was called.

    > f <- function() eval.parent(quote(a)); (function(a) f())(3)
    [1] 3
    """
    return eval_(context, expr, parent_frame(context, n))


@builtin("local", keeps_visibility=True)
def local(context: Context, expr: Promise, envir: Value | None = None) -> Value:
    """Run code with variables of its own, or with those of `envir`.

    > local({ a <- 2; a^3 })
    [1] 8
    """
    scope = Environment(expr.env) if envir is None else data_mask(envir, expr.env)
    return context.evaluate(expr.node, scope)


@builtin("as.expression")
def as_expression(x: Value) -> Vector:
    """Quoted code, or a list of it, as an expression.

    > as.expression(quote(a + b))
    expression(a + b)
    """
    return (as_vector(x) if is_list(x) else list_of([x])).with_class("expression")


@builtin("expression")
def expression(dots: LazyDots) -> Vector:
    """Several pieces of quoted code. In a plot, one is a label with mathematics.

    > expression(beta[1], x^2)
    expression(beta[1], x^2)
    """
    return alist(dots).with_class("expression")


@builtin("alist")
def alist(dots: LazyDots) -> Vector:
    """A list of pieces of code, left unevaluated. One that is left out is the empty name.

    > alist(y ~ x, b = log(x))$b
    log(x)
    """
    names = [name or "" for name, _ in dots]
    return list_of((quoted(promise.node) for _, promise in dots), names if any(names) else None)


@builtin("parse")
def parse(
    context: Context,
    file: Vector | None = None,
    n: int | None = None,
    text: Strings | None = None,
    *,
    keep_source: NoEffect[bool] = False,
) -> Vector:
    """Read text, or a file, as R code: all of it, or the first n statements.

    > eval(parse(text = "1 + 2"))
    [1] 3
    """
    if text is not None:
        source = Source("\n".join(text), "<text>")
    elif file is not None:
        name = text_items(file)[0] if file.kind == "character" and len(file) else "<text>"
        source = Source("\n".join(text_items(context.call("readLines", file))), name)
    elif context.code_of("text"):
        source = Source("", "<text>")
    else:
        raise RxError("parse() needs 'text' or a 'file'")
    statements = parser.parse(source)[: None if n is None or n < 0 else n]
    return list_of(map(quoted, statements)).with_class("expression")


@builtin("str2lang")
def str2lang(s: str) -> Value:
    """Read one expression from text.

    > str2lang("log(y)")
    log(y)
    """
    statements = parser.parse(Source(s, "<text>"))
    if len(statements) != 1:
        raise RxError(f"the text must hold one expression, not {len(statements)}")
    return quoted(statements[0])


@builtin("deparse")
def deparse(expr: Value, width_cutoff: int = 60, *, nlines: int = -1) -> list[str]:
    """A value or some code as the text that would make it, a string for each line.

    > deparse(y ~ x + z)
    [1] "y ~ x + z"
    """
    if isinstance(expr, Language) and isinstance(expr.node, Name):
        return [expr.node.name]
    lines = (
        closure_lines(expr)
        if isinstance(expr, Closure)
        else deparse_lines(expr.to_syntax(), width_cutoff)
    )
    return lines[:nlines] if nlines > 0 else lines


@builtin("deparse1")
def deparse1(expr: Value, collapse: str = " ") -> str:
    """Like deparse, but always one string.

    > deparse1(quote(f(x)))
    [1] "f(x)"
    """
    return collapse.join(deparse(expr, 500))


@builtin("dput")
def dput(context: Context, x: Value, file: Vector | None = None) -> Invisible:
    """Print the code that would make a value, or write it to a file for dget.

    > dput(c(a = 1.5, b = 2))
    c(a = 1.5, b = 2)
    """
    write_text(context, "".join(line + "\n" for line in deparse_lines(x.to_syntax())), file)
    return Invisible(x)


@builtin("as.name", "as.symbol")
def as_name(x: Language | str) -> Language:
    """A string as a name, to build code with.

    > as.name("height")
    height
    """
    if not x:
        raise RxError("a name cannot be empty")
    return x if isinstance(x, Language) else Language(Name(x))


@builtin("call")
def call(name: str, dots: Dots) -> Language:
    """Build a call to the function of this name.

    > call("round", 10.5)
    round(10.5)
    """
    return Language(Call(Name(name), tuple(Arg(label, as_node(value)) for label, value in dots)))


@builtin("as.call")
def as_call(x: Language | Vector) -> Language:
    """Build a call from a list of a function and its arguments.

    > as.call(list(as.name("max"), 1, 2))
    max(1, 2)
    """
    return x if isinstance(x, Language) else call_from_parts(x)


@builtin("print.expression")
def print_expression(context: Context, x: Value) -> Invisible:
    """Show expressions as the call that makes them."""
    context.write_lines(deparse_lines(x.to_syntax()))
    return Invisible(x)
