"""`%>%` and its relatives."""

from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.syntax.nodes import EMPTY, Arg, Call, Lambda, Name, Node, call, head_of
from formula_repl.values.core import Value
from formula_repl.values.environment import Environment, Promise

_DOT = Name(".")
_PIPES = ("%>%", "%<>%", "%T>%", "%$%")


@builtin("%>%", keeps_visibility=True)
def pipe(context: Context, lhs: Promise, rhs: Promise) -> Value:
    """Pass the left side to the right: as its first argument, or wherever a `.` stands.

    A pipeline that starts with `.` is a function.

    > cars %>% lm(dist ~ speed, data = .) %>% coef %>% round(1)
    (Intercept)       speed
          -17.6         3.9
    """
    if _starts_with_dot(lhs.node):
        body = call("%>%", _started_from(call("(", _DOT), lhs.node), rhs.node)
        return context.evaluate(Lambda((Arg(".", EMPTY),), body), rhs.env)
    if (target := _assigned_by(lhs.node)) is not None:
        chain = call("%>%", _without_assignment(lhs.node), rhs.node)
        return context.evaluate(call("<-", target, chain), rhs.env)
    return context.evaluate(_stage(rhs.node), Environment(rhs.env, {".": lhs}))


@builtin("%$%", keeps_visibility=True)
def exposing_pipe(context: Context, lhs: Value, rhs: Promise) -> Value:
    """Run the right side with the columns of the left as variables.

    > cars %$% max(dist)
    [1] 120
    """
    return context.evaluate(rhs.node, data_mask(lhs, rhs.env))


@builtin("%T>%")
def tee_pipe(context: Context, lhs: Promise, rhs: Promise) -> Value:
    """Run the right side for what it prints or draws, and pass the left side on.

    > 4 %T>% print %>% sqrt
    [1] 4
    [1] 2
    """
    pipe(context, lhs, rhs)
    return lhs.force()


@builtin("%<>%", keeps_visibility=True)
def assigning_pipe(context: Context, lhs: Promise, rhs: Promise) -> Value:
    """Start a pipeline whose result is assigned back to the left side.

    > x <- 16; x %<>% sqrt %>% sqrt; x
    [1] 2
    """
    return context.evaluate(call("<-", lhs.node, call("%>%", lhs.node, rhs.node)), rhs.env)


def _assigned_by(pipeline: Node) -> Node | None:
    """What a pipeline assigns to, if its first pipe is `%<>%`."""
    while isinstance(pipeline, Call) and pipeline.head in _PIPES and len(pipeline.args) == 2:
        if pipeline.head == "%<>%":
            return pipeline.operands[0]
        pipeline = pipeline.operands[0]
    return None


def _starts_with_dot(pipeline: Node) -> bool:
    while isinstance(pipeline, Call) and pipeline.head in _PIPES and len(pipeline.args) == 2:
        pipeline = pipeline.operands[0]
    return isinstance(pipeline, Name) and pipeline.name == "."


def _started_from(start: Node, pipeline: Node) -> Node:
    if not isinstance(pipeline, Call):
        return start
    left, right = pipeline.operands
    return call(pipeline.head, _started_from(start, left), right)


def _without_assignment(pipeline: Node) -> Node:
    assert isinstance(pipeline, Call)
    left, right = pipeline.operands
    if pipeline.head == "%<>%":
        return call("%>%", left, right)
    return call(pipeline.head, _without_assignment(left), right)


def _stage(node: Node) -> Node:
    if head_of(node) == "{":
        return node
    if not isinstance(node, Call) or node.head in ("(", "::", ":::"):
        return Call(node, (Arg(None, _DOT),), node.span)
    if any(isinstance(operand, Name) and operand.name == "." for operand in node.operands):
        return node
    return Call(node.function, (Arg(None, _DOT), *node.args), node.span)
