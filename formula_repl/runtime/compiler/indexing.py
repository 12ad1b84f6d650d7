"""`[`, `[[` and `$`. They borrow what they look into, so that it stays writable in place."""

from collections.abc import Callable

from formula_repl.errors import RxError
from formula_repl.runtime.assignment import name_in
from formula_repl.runtime.compiler.calls import (
    call_with_values,
    compile_call,
    compile_optional,
    has_only_operands,
    place,
)
from formula_repl.runtime.compiler.cells import (
    Subscripts,
    is_ordinary,
    is_plain_frame,
    matrix_cell,
    named_cell,
    position_of,
)
from formula_repl.runtime.compiler.leaves import compile_variable
from formula_repl.runtime.compiler.parts import part_of, taken
from formula_repl.runtime.dispatch import find_method
from formula_repl.runtime.evaluator import Evaluator
from formula_repl.syntax.nodes import EMPTY, Call, Constant, Name, Node, walk
from formula_repl.values.core import Scalar, Vector
from formula_repl.values.environment import OPERATORS, Code, Environment, Promise
from formula_repl.values.extract import member
from formula_repl.values.held import NUMBER_KINDS, Held, bare, boxed
from formula_repl.values.language import quoted
from formula_repl.values.record import LazyList

INDEXING = ("[", "[[", "$")
# The owner of a vector while subscripts that could assign to it are being worked out.
_IN_USE = object()


def is_indexing(node: Node) -> bool:
    """Is this an indexing operator with subscripts, and with no options such as `drop`?"""
    if not isinstance(node, Call) or node.head not in INDEXING or not has_only_operands(node):
        return False
    if node.head == "$":
        return len(node.operands) == 2 and bool(name_in(node.operands[1]))
    return len(node.operands) > 1


def compile_subscripts(evaluator: Evaluator, node: Call) -> Callable[[Environment], Subscripts]:
    if node.head == "$":
        name = (Scalar("character", name_in(node.operands[1])),)
        return lambda _env: name
    given = node.operands[1:]
    if all(operand is EMPTY or type(operand) is Constant for operand in given):
        known = tuple(None if operand is EMPTY else bare(quoted(operand)) for operand in given)
        return lambda _env: known
    codes = [compile_optional(evaluator, operand) for operand in given]
    if len(given) == 1:
        return lambda env: (codes[0](env),)
    return lambda env: [code(env) for code in codes]


def compile_counter(evaluator: Evaluator, subscript: Node) -> tuple[str, Code]:
    """A subscript's name, under which a loop's counter is found without a call, and its code."""
    return _name_of(subscript), compile_optional(evaluator, subscript)


def _name_of(node: Node) -> str:
    return node.name if isinstance(node, Name) else ""


def _index(evaluator: Evaluator, node: Call, *, borrows: bool = False) -> Code:
    if not is_indexing(node):
        return compile_call(evaluator, node)
    if node.head == "$":
        return _dollar(evaluator, node, borrows)
    head, rebound, given = node.head, evaluator.rebound, node.operands[1:]
    container, may_assign = _borrowing(evaluator, node.operands[0]), any(map(_may_assign, given))
    if len(given) == 1 and not may_assign:
        return _element(evaluator, node, container, borrows)
    if len(given) == 2 and not may_assign:
        return _cell(evaluator, node, container, borrows)
    subscripts_in = compile_subscripts(evaluator, node)
    # A data frame's method has its own order of running two subscripts.
    is_order_seen = len(given) == 2 and all(map(_may_assign, given))

    def index(env: Environment) -> Held:
        try:
            if rebound and head in rebound:
                return call_with_values(evaluator, node, env, ())
            x = container(env)
            is_plain = type(x) is Vector and "class" not in x.attrs
            if not is_plain and (is_order_seen or not _can_look_into(x, node, env)):
                return _by_function(evaluator, node, env, x, ())
            if may_assign and (owner := x.owner) is not None:
                x.owner = _IN_USE
                subscripts = subscripts_in(env)
                x.owner = owner if x.owner is _IN_USE else None
            else:
                subscripts = subscripts_in(env)
            evaluator.visible = True
            part = part_of(x, head, subscripts, borrows)
            return _by_function(evaluator, node, env, x, subscripts) if part is None else part
        except RxError as error:
            place(error, node)
            raise

    return index


def _element(evaluator: Evaluator, node: Call, container: Code, borrows: bool) -> Code:
    """The same for `x[i]`, with no further call where a loop reads a vector of numbers."""
    head, rebound, name = node.head, evaluator.rebound, _name_of(node.operands[0])
    counter, subscript = compile_counter(evaluator, node.operands[1])

    def element(env: Environment) -> Held:
        x: Held
        position: Held
        try:
            if rebound and head in rebound:
                return call_with_values(evaluator, node, env, ())
            if type(x := env.variables.get(name)) is not Vector:
                x = container(env)
                if type(x) is not Vector and type(one := boxed(x)) is Scalar:
                    x = Vector(one.kind, one.data)
            is_plain = type(x) is Vector and not x.attrs
            if not is_plain and not _can_look_into(x, node, env):
                return _by_function(evaluator, node, env, x, ())
            i = position = env.variables.get(counter)
            if type(i) is not int:
                i = subscript(env)
                position = i if type(i) is int else position_of(i)
            evaluator.visible = True
            if is_plain and x.na is None and 0 < position <= len(x.data):
                if x.kind in NUMBER_KINDS:
                    return x.data.item(position - 1)
                if x.kind == "character":
                    return Scalar("character", x.data[position - 1])
                if head == "[[":
                    return taken(x.data[position - 1], borrows)
            part = part_of(x, head, (i,), borrows)
            return _by_function(evaluator, node, env, x, (i,)) if part is None else part
        except RxError as error:
            place(error, node)
            raise

    return element


def _cell(evaluator: Evaluator, node: Call, container: Code, borrows: bool) -> Code:
    """The same for `x[i, j]`."""
    head, rebound, name = node.head, evaluator.rebound, _name_of(node.operands[0])
    (row, first), (column, second) = (compile_counter(evaluator, s) for s in node.operands[1:])

    def cell(env: Environment) -> Held:
        x: Held
        try:
            if rebound and head in rebound:
                return call_with_values(evaluator, node, env, ())
            variables = env.variables
            if type(x := variables.get(name)) is not Vector:
                x = container(env)
            if (type(x) is not Vector or "class" in x.attrs) and not _can_look_into(x, node, env):
                return _by_function(evaluator, node, env, x, ())
            if type(i := variables.get(row)) is not int:
                i = first(env)
            if type(j := variables.get(column)) is not int:
                j = second(env)
            evaluator.visible = True
            is_plain = len(x.attrs) == 1 and x.kind in NUMBER_KINDS and x.na is None
            if is_plain and (position := matrix_cell(x, i, j)) is not None:
                return x.data.item(position)
            part = part_of(x, head, (i, j), borrows)
            return _by_function(evaluator, node, env, x, (i, j)) if part is None else part
        except RxError as error:
            place(error, node)
            raise

    return cell


def _dollar(evaluator: Evaluator, node: Call, borrows: bool) -> Code:
    container, rebound = _borrowing(evaluator, node.operands[0]), evaluator.rebound
    name = name_in(node.operands[1]) or ""

    def dollar(env: Environment) -> Held:
        try:
            if rebound and "$" in rebound:
                return call_with_values(evaluator, node, env, ())
            x, part = container(env), None
            if is_ordinary(x, "$", env):
                if type(x) is not Vector:
                    part = x.variables.get(name)
                elif (cell := named_cell(x, name)) is not None:
                    part = x.data[cell]
                elif "class" not in x.attrs:
                    part = member(x, name)
            elif isinstance(x, LazyList) and find_method("$", x.classes, env) is None:
                part = member(x, name)
            if part is None or isinstance(part, Promise):
                return _by_function(evaluator, node, env, x, ())
            evaluator.visible = True
            return taken(part, borrows)
        except RxError as error:
            place(error, node)
            raise

    return dollar


def _borrowing(evaluator: Evaluator, node: Node) -> Code:
    if isinstance(node, Name):
        return compile_variable(evaluator, node, borrows=True)
    if isinstance(node, Call) and is_indexing(node):
        return _index(evaluator, node, borrows=True)
    return evaluator.compile(node)


def _may_assign(subscript: Node) -> bool:
    calls = (part for part in walk(subscript) if isinstance(part, Call))
    return any(call.head not in OPERATORS and call.head != "(" for call in calls)


def _can_look_into(x: Held, node: Call, env: Environment) -> bool:
    if type(x) is Vector and "class" not in x.attrs:
        return True
    if node.head == "[":
        return len(node.operands) == 3 and is_plain_frame(x)
    return is_ordinary(x, node.head, env)


def _by_function(
    evaluator: Evaluator, node: Call, env: Environment, x: Held, subscripts: Subscripts
) -> Held:
    if type(x) is Vector:
        x.owner = None
    return call_with_values(evaluator, node, env, (x, *subscripts))


RULES = dict.fromkeys(INDEXING, _index)
