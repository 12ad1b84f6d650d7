"""`[`, `[[` and `$`. They borrow what they look into, so that it stays writable in place."""

from collections.abc import Callable

import numpy as np

from formula_repl.errors import RxError
from formula_repl.runtime.assignment import name_in
from formula_repl.runtime.compiler.calls import (
    call_with_values,
    compile_call,
    has_only_operands,
    place,
)
from formula_repl.runtime.compiler.cells import (
    Subscripts,
    cell_of,
    cells_of,
    frame_cell,
    is_ordinary,
    is_plain_frame,
    line_of,
    name_of,
)
from formula_repl.runtime.compiler.leaves import compile_variable
from formula_repl.runtime.evaluator import Evaluator
from formula_repl.syntax.nodes import EMPTY, Call, Name, Node, walk
from formula_repl.values.core import NULL, Scalar, Vector
from formula_repl.values.environment import OPERATORS, Code, Environment, Promise
from formula_repl.values.extract import extract
from formula_repl.values.held import BARE_KINDS, NUMBER_KINDS, Held, bare, boxed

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
        member = (Scalar("character", name_in(node.operands[1])),)
        return lambda _env: member
    codes = [_subscript(evaluator, operand) for operand in node.operands[1:]]
    first, second = codes[0], codes[-1]
    if len(codes) == 1:
        # A loop's counter is read without a call.
        counter = node.operands[1].name if isinstance(node.operands[1], Name) else ""
        return lambda env: (i if type(i := env.variables.get(counter)) is int else first(env),)
    if len(codes) == 2:
        return lambda env: (first(env), second(env))
    return lambda env: [code(env) for code in codes]


def _subscript(evaluator: Evaluator, node: Node) -> Code:
    """It gives None for a gap, or for an argument that was itself left out."""
    if node is EMPTY:
        return lambda _env: None
    code = evaluator.compile(node)
    if not isinstance(node, Name):
        return code
    name = node.name

    def variable(env: Environment) -> Held:
        held = env.variables.get(name)
        if type(held) is int:
            return held
        if isinstance(held, Promise) and held.held is None and not held.is_default:
            return None if held.is_empty else code(env)
        return code(env)

    return variable


def _index(evaluator: Evaluator, node: Call, *, borrows: bool = False) -> Code:
    if not is_indexing(node):
        return compile_call(evaluator, node)
    head, rebound = node.head, evaluator.rebound
    container = _borrowing(evaluator, node.operands[0])
    subscripts_in = compile_subscripts(evaluator, node)
    may_assign = any(map(_may_assign, node.operands[1:]))

    def index(env: Environment) -> Held:
        try:
            if rebound and head in rebound:
                return call_with_values(evaluator, node, env, ())
            x = container(env)
            if type(x) is not Vector and type(one := boxed(x)) is Scalar:
                x = Vector(one.kind, one.data)
            is_plain = type(x) is Vector and "class" not in x.attrs
            if not is_plain and not _can_look_into(x, node, env):
                return _by_function(evaluator, node, env, x, ())
            if may_assign and (owner := x.owner) is not None:
                x.owner = _IN_USE
                subscripts = subscripts_in(env)
                x.owner = owner if x.owner is _IN_USE else None
            else:
                subscripts = subscripts_in(env)
            evaluator.visible = True
            if is_plain and x.kind != "list":
                is_labelled = "names" in x.attrs or "dimnames" in x.attrs
                cell = None if head == "$" else cell_of(x, subscripts)
                if cell is None or (is_labelled and head == "["):
                    part = _selection(x, subscripts, cell) if head == "[" else None
                elif x.kind in NUMBER_KINDS and (x.na is None or not x.na[cell]):
                    return x.data.item(cell)
                else:
                    return x.element(cell)
            elif (part := _member(x, head, subscripts)) is not None and not borrows:  # noqa: SIM102
                if type(part) not in BARE_KINDS and part.owner is not None:
                    part.owner = None
            if part is None:
                return _by_function(evaluator, node, env, x, () if head == "$" else subscripts)
            return part
        except RxError as error:
            place(error, node)
            raise

    return index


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
    if node.head == "[":
        return len(node.operands) == 3 and is_plain_frame(x)
    return is_ordinary(x, node.head, env)


def _selection(x: Vector, subscripts: Subscripts, cell: int | None) -> Held | None:
    """`x[...]`, for a vector that has no class and is no list. It is always a copy."""
    first, layout = subscripts[0], x.attrs.keys()
    if x.na is None:
        if cell is not None and layout == {"names"} and (names := x.attr("names")):
            return _named(x, names, slice(cell, cell + 1))
        if not layout and (positions := cells_of(x, subscripts)) is not None:
            return bare(Vector(x.kind, x.data[positions]))
        if not layout and len(subscripts) == 1 and (left_out := _left_out(x, first)) is not None:
            rest = np.concatenate((x.data[:left_out], x.data[left_out + 1 :]))
            return bare(Vector(x.kind, rest))
        if layout <= {"dim", "dimnames"} and (line := line_of(x, subscripts)) is not None:
            cells = Vector(x.kind, x.data[line].copy())
            across = 0 if first is None else 1
            return cells.with_names(x.dimnames[across]) if "dimnames" in layout else cells
    if len(subscripts) == 1 and first is None:
        return None
    return bare(extract(x, [None if held is None else boxed(held) for held in subscripts]))


def _named(x: Vector, names: Vector, cells: slice) -> Vector:
    return Vector(x.kind, x.data[cells].copy(), None, {"names": names.take(cells)})


def _left_out(x: Vector, subscript: Held) -> int | None:
    """The position that `x[-i]` leaves out."""
    return cell_of(x, (-subscript,)) if type(subscript) in (int, float) else None


def _member(x: Vector | Environment, operator: str, subscripts: Subscripts) -> Held | None:
    """A part of a list, a data frame or an environment."""
    name = name_of(subscripts[0]) if len(subscripts) == 1 else ""
    if isinstance(x, Environment):
        held = x.variables.get(name)
        if isinstance(held, Promise):
            return None
        return bare(held) if type(held) is Scalar else held
    if operator == "[":
        found = frame_cell(x, subscripts)
        return None if found is None else bare(x.data[found[0]].element(found[1]))
    if (cell := cell_of(x, subscripts)) is not None:
        part = x.data[cell]
        return bare(part) if part.owner is None else part
    return NULL if name and operator == "[[" and x.places is not None else None


def _by_function(
    evaluator: Evaluator, node: Call, env: Environment, x: Held, subscripts: Subscripts
) -> Held:
    if x.owner is not None:
        x.owner = None
    return call_with_values(evaluator, node, env, (x, *subscripts))


RULES = dict.fromkeys(INDEXING, _index)
