"""Write a syntax tree as R does: its spacing, its brackets and its line breaks."""

import sys
from collections.abc import Iterator, Sequence

from formula_repl.digits import format_number
from formula_repl.syntax.literals import backtick, quote
from formula_repl.syntax.nodes import (
    EMPTY,
    Arg,
    Attributed,
    Call,
    Constant,
    Elements,
    Embedded,
    Lambda,
    Name,
    Node,
    Special,
)

_RANKS = [
    "= ", "<- <<-", "~", "| ||", "& &&", "!", "== != < > <= >=", "+ -", "* /", "%", ":",
    "sign", "^", "$ @", ":: :::",
]  # fmt: skip
_RANK = {operator: rank for rank, group in enumerate(_RANKS) for operator in group.split()}
_TIGHTEST = len(_RANKS)
_RIGHT_TO_LEFT = {"=", "<-", "<<-", "^"}
_UNSPACED = {"/", "^", ":", "%%", "%/%", "$", "@", "::", ":::"}
_KEYWORD_ARITY = {
    "if": (2, 3), "for": (3,), "while": (2,), "repeat": (1,), "break": (0,), "next": (0,),
}  # fmt: skip


def deparse_lines(node: Node, cutoff: int = 60) -> list[str]:
    """Code as lines, each broken at the first chance past `cutoff` characters."""
    writer = _Writer(cutoff)
    writer.node(node)
    return [*writer.lines, "".join(writer.pieces)]


def deparse(node: Node) -> str:
    """Code with no line broken for its length."""
    if node.written is None:
        node.written = "\n".join(deparse_lines(node, sys.maxsize))
    return node.written


def label(node: Node) -> str:
    """Code as the name of a column or an axis: a bare name needs no backticks."""
    return node.name if isinstance(node, Name) else deparse(node)


def _operator_rank(node: Call) -> int | None:
    head, count = node.head, len(node.args)
    if count == 1 and head in ("+", "-", "!", "~"):
        return _RANK["sign" if head in "+-" else head]
    if count != 2 or head in ("!", "sign", "%"):
        return None
    is_special = len(head) > 1 and head[0] == head[-1] == "%"
    return _RANK.get("%" if is_special else head)


def _spelt_out(node: Node) -> Node:
    return node.value.to_syntax() if isinstance(node, Embedded) else node


def _rank(node: Node) -> tuple[int, bool]:
    """How tightly a node binds, and whether it is a prefix form such as `-x` or `if`."""
    if isinstance(node, Call) and (rank := _operator_rank(node)) is not None:
        return rank, len(node.args) == 1
    if isinstance(node, Lambda) or (
        isinstance(node, Call) and node.args and node.head in _KEYWORD_ARITY
    ):
        return 0, True
    if isinstance(node, Constant) and isinstance(node.value, int | float) and node.value < 0:
        return _RANK["sign"], True
    return _TIGHTEST, False


def _right_edge(node: Node) -> Iterator[Node]:
    """A node, its last operand, that one's last operand, and so on."""
    yield node
    while _rank(node)[0] < _TIGHTEST and isinstance(node, Call | Lambda):
        node = _spelt_out(node.body if isinstance(node, Lambda) else node.args[-1].value)
        yield node


def _awaits_else(node: Node) -> bool:
    return any(
        isinstance(n, Call) and n.head == "if" and len(n.args) == 2 for n in _right_edge(node)
    )


def _spelling(value: bool | int | float | str | Special) -> str:
    if isinstance(value, Special):
        return value.value
    if isinstance(value, str):
        return quote(value)
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    return f"{value}L" if isinstance(value, int) else format_number(value, 15)


class _Writer:
    def __init__(self, cutoff: int) -> None:
        self.cutoff = cutoff
        self.lines: list[str] = []
        self.pieces: list[str] = []
        self.length = 0
        self.indent = 0
        self.block_depth = 0

    def write(self, text: str) -> None:
        if not self.pieces:
            text = "    " * min(self.indent, 4) + "  " * max(self.indent - 4, 0) + text
        self.pieces.append(text)
        self.length += len(text)

    def new_line(self) -> None:
        self.lines.append("".join(self.pieces))
        self.pieces, self.length = [], 0

    def break_if_long(self, indent: int) -> None:
        if self.length > self.cutoff:
            self.new_line()
            self.indent = indent

    def node(self, node: Node) -> None:
        if isinstance(node, Embedded):
            self.node(node.value.to_syntax())
        elif isinstance(node, Name):
            self.write(backtick(node.name))
        elif isinstance(node, Constant):
            self.write(_spelling(node.value))
        elif isinstance(node, Lambda):
            self.write("function(")
            self.arguments(node.parameters, are_parameters=True)
            self.write(") ")
            self.node(node.body)
        elif isinstance(node, Call):
            self.call(node)

    def call(self, node: Call) -> None:
        head, operands = node.head, node.operands
        if (rank := _operator_rank(node)) is not None:
            self.operator(head, rank, operands)
        elif len(operands) in _KEYWORD_ARITY.get(head, ()):
            self.keyword(head, operands)
        elif head == "{":
            self.block(operands)
        elif head == "(" and len(operands) == 1:
            self.bracketed(operands[0])
        elif head in ("[", "[[") and operands:
            self.operand(operands[0], _RANK["$"], on_left=True)
            self.write(head)
            self.arguments(node.args[1:])
            self.write("]" * len(head))
        else:
            self.operand(node.function, _RANK["$"], on_left=True)
            self.write("(")
            steps = None if isinstance(node, Attributed) else int(not isinstance(node, Elements))
            self.arguments(node.args, steps)
            self.write(")")

    def arguments(
        self, args: Sequence[Arg], steps: int | None = 1, *, are_parameters: bool = False
    ) -> None:
        """A long list continues on lines set in by `steps`; with None, it is not broken."""
        indent = self.indent
        for position, (name, value) in enumerate(args):
            if position:
                self.write(", ")
            if position and steps is not None:
                self.break_if_long(indent + steps)
            if name:
                self.write(backtick(name) + ("" if are_parameters and value is EMPTY else " = "))
            self.operand(value, _RANK["<-"], on_left=False)
        self.indent = indent

    def operator(self, operator: str, rank: int, operands: list[Node]) -> None:
        if len(operands) == 1:
            self.write(operator)
            self.operand(operands[0], rank + 1, on_left=False)
            return
        from_right, indent = operator in _RIGHT_TO_LEFT, self.indent
        self.operand(operands[0], rank + (from_right or rank == _RANK["=="]), on_left=True)
        self.write(operator if operator in _UNSPACED else f" {operator} ")
        if operator not in _UNSPACED and not from_right:
            self.break_if_long(indent + 1)
        self.operand(operands[1], rank + (not from_right), on_left=False)
        self.indent = indent

    def operand(self, node: Node, least_rank: int, *, on_left: bool) -> None:
        """Write a node, in brackets if it would otherwise be read with its neighbours."""
        node = _spelt_out(node)
        rank, is_prefix = _rank(node)
        if on_left:
            # In `2^-a * b`, the prefix form at the right edge would take in what follows.
            edge = (_rank(part) for part in _right_edge(node))
            rank = min([rank, *(rank for rank, is_prefix in edge if is_prefix)])
        if rank < least_rank and (on_left or not is_prefix):
            self.bracketed(node)
        else:
            self.node(node)

    def bracketed(self, node: Node) -> None:
        self.write("(")
        self.node(node)
        self.write(")")

    def block(self, statements: list[Node]) -> None:
        self.write("{")
        self.block_depth += 1
        self.indent += 1
        for statement in statements:
            self.new_line()
            self.node(statement)
        self.indent -= 1
        self.block_depth -= 1
        self.new_line()
        self.write("}")

    def keyword(self, keyword: str, operands: list[Node]) -> None:
        self.write(keyword + " " * bool(operands))
        if keyword == "for":
            self.write(f"({deparse(operands[0])} in ")
            self.node(operands[1])
            self.write(") ")
        elif keyword in ("if", "while"):
            self.bracketed(operands[0])
            self.write(" ")
        if keyword == "if":
            self.branches(*operands[1:])
        elif operands:
            self.node(operands[-1])

    def branches(self, chosen: Node, otherwise: Node | None = None) -> None:
        on_own_line = self.block_depth > 0 and not (isinstance(chosen, Call) and chosen.head == "{")
        if on_own_line:
            self.new_line()
        self.indent += on_own_line
        if otherwise is not None and _awaits_else(chosen):
            self.bracketed(chosen)
        else:
            self.node(chosen)
        self.indent -= on_own_line
        if otherwise is not None:
            if self.block_depth:
                self.new_line()
            self.write("else " if self.block_depth else " else ")
            self.node(otherwise)
