"""Code that computes an expression with its derivatives, and each repeated piece only once."""

from collections import Counter

from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.derivative import derivative
from formula_repl.syntax.nodes import (
    EMPTY,
    Arg,
    Call,
    Constant,
    Name,
    Node,
    Special,
    call,
    replace_names,
    walk,
)

_VALUE, _GRADIENT, _HESSIAN = Name(".value"), Name(".grad"), Name(".hessian")


def gradient_code(node: Node, variables: list[str], *, hessian: bool) -> Node:
    pieces, labels = _Pieces(), [Constant(name) for name in variables]
    whole = pieces.named(node)
    fills: list[tuple[list[Node], Node]] = []
    for i, name in enumerate(variables):
        slope = derivative(node, name)
        fills.append(([call("[", _GRADIENT, EMPTY, labels[i])], pieces.named(slope)))
        for j in range(i, len(variables)) if hessian else ():
            cells = [
                call("[", _HESSIAN, EMPTY, labels[a], labels[b])
                for a, b in dict.fromkeys([(i, j), (j, i)])
            ]
            fills.append((list(cells), pieces.named(derivative(slope, variables[j]))))
    uses = pieces.uses([whole, *(value for _, value in fills)])
    lines: list[Node] = [
        call("<-", Name(name), pieces.inlined(code, uses))
        for name, code in pieces.code.items()
        if uses[name] > 1
    ]
    lines.append(call("<-", _VALUE, pieces.inlined(whole, uses)))
    arrays = {"gradient": (_GRADIENT, 1)} | ({"hessian": (_HESSIAN, 2)} if hessian else {})
    lines += [call("<-", array, _zeros(labels, depth)) for array, depth in arrays.values()]
    for targets, value in fills:
        line = pieces.inlined(value, uses)
        for target in reversed(targets):
            line = call("<-", target, line)
        lines.append(line)
    lines += [
        call("<-", call("attr", _VALUE, Constant(name)), array)
        for name, (array, _) in arrays.items()
    ]
    return call("{", *lines, _VALUE)


def _zeros(labels: list[Constant], depth: int) -> Node:
    shape = call("c", call("length", _VALUE), *[Constant(len(labels))] * depth)
    names = call("list", Constant(Special.NULL), *[call("c", *labels)] * depth)
    return call("array", Constant(0.0), shape, names)


class _Pieces:
    """Each distinct call, under a name, and written with the names of the calls inside it."""

    def __init__(self) -> None:
        self.code: dict[str, Call] = {}
        self._names: dict[str, str] = {}

    def named(self, node: Node) -> Node:
        if not isinstance(node, Call):
            return node
        if node.head == "(":
            return self.named(node.operands[0])
        flat = Call(node.function, tuple(Arg(name, self.named(part)) for name, part in node.args))
        name = self._names.setdefault(deparse(flat), f".expr{len(self._names) + 1}")
        self.code[name] = flat
        return Name(name)

    def uses(self, results: list[Node]) -> Counter[str]:
        parts = (part for node in (*self.code.values(), *results) for part in walk(node))
        return Counter(part.name for part in parts if isinstance(part, Name))

    def inlined(self, node: Node, uses: Counter[str]) -> Node:
        def replacement(name: Name) -> Node:
            is_single = name.name in self.code and uses[name.name] == 1
            return self.inlined(self.code[name.name], uses) if is_single else name

        return replace_names(node, replacement)
