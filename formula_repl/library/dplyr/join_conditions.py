"""What makes two rows partners: equal keys, and comparisons such as date >= start."""

from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.runtime.assignment import name_in
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.syntax.nodes import EMPTY, Call, Name, Node, head_of
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Ints, Vector, list_of, strings
from formula_repl.values.environment import LazyDots
from formula_repl.values.frame import Frame
from formula_repl.values.grouping import rank_keys
from formula_repl.values.stacking import stack_alike

_REVERSED = {"==": "==", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_COMPARE = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
# For each helper, its comparisons: the place of one argument, the operator, the place of another.
_HELPERS = {
    "between": (3, ((0, ">=", 1), (0, "<=", 2))),
    "within": (4, ((0, ">=", 2), (1, "<=", 3))),
    "overlaps": (4, ((0, "<=", 3), (1, ">=", 2))),
}


class Comparison(NamedTuple):
    left: str
    operator: str
    right: str
    # "closest" keeps only the partners that come nearest to equality.
    rule: str = "all"


@builtin("join_by")
def join_by(dots: LazyDots) -> Vector:
    """Name a join's keys, as id or id == code, and its comparisons, as date >= start.

    A comparison may be inside closest(). between(), within() and overlaps() each make two.

    > left_join(tibble(id = 1), tibble(code = 1, x = 5), join_by(id == code))$x
    [1] 5
    """
    found = [comparison for _, promise in dots for comparison in _comparisons(promise.node)]
    keys = [own for own in found if own.operator == "=="]
    others = [strings(own) for own in found if own.operator != "=="]
    by = strings((key.right for key in keys), (key.left for key in keys))
    return by.with_attr("comparisons", list_of(others) if others else None)


def comparisons_of(by: Vector | None) -> list[Comparison]:
    listed = None if by is None else by.attr("comparisons")
    return [] if listed is None else [Comparison(*text_items(item)) for item in listed.data]


def compared(
    x: Frame, y: Frame, pairs: tuple[Ints, Ints], comparisons: list[Comparison]
) -> tuple[Ints, Ints]:
    """Those of the pairs of rows that pass every comparison."""
    left, right = pairs
    for own in sorted(comparisons, key=lambda own: own.rule == "closest"):
        keys = rank_keys(stack_alike([x.column(own.left), y.column(own.right)]))
        holds = _COMPARE[own.operator](keys[left], keys[x.nrow + right])
        left, right = left[holds], right[holds]
        if own.rule == "closest":
            nearness = keys[x.nrow + right] * (1 if ">" in own.operator else -1)
            best = np.full(x.nrow, -np.inf)
            np.maximum.at(best, left, nearness)
            left, right = left[nearness == best[left]], right[nearness == best[left]]
    return left, right


def _comparisons(node: Node) -> list[Comparison]:
    if name := name_in(node):
        return [Comparison(name, "==", name)]
    head, operands = head_of(node), node.operands if isinstance(node, Call) else []
    if head == "closest" and len(operands) == 1 and head_of(operands[0]) in _COMPARE:
        return [_comparisons(operands[0])[0]._replace(rule="closest")]
    if head in _REVERSED and len(operands) == 2:
        return [_comparison(operands[0], head, operands[1])]
    if isinstance(node, Call) and head in _HELPERS:
        (count, parts), bounds = _HELPERS[head], name_in(dict(node.args).get("bounds", Name("[]")))
        sides = [value for name, value in node.args if name != "bounds"]
        if len(sides) == count and bounds in ("[]", "[)", "(]", "()"):
            is_open = [mark in "()" or (head == "overlaps" and bounds != "[]") for mark in bounds]
            return [
                _comparison(sides[first], operator[0] if strict else operator, sides[second])
                for (first, operator, second), strict in zip(parts, is_open, strict=True)
            ]
    raise RxError(
        "join_by() takes keys and comparisons, as in id == code or day >= start", node.span
    )


def _comparison(first: Node, operator: str, second: Node) -> Comparison:
    """x$name and y$name say which table a column is from."""
    tables, names = [], []
    for node in (first, second):
        is_marked = isinstance(node, Call) and node.head == "$"
        table, column = node.operands if isinstance(node, Call) and is_marked else (EMPTY, node)
        tables.append(name_in(table))
        names.append(name_in(column) or "")
    if not all(names):
        raise RxError("each side of a comparison in join_by() must be a column's name", first.span)
    if tables[0] == "y":
        return Comparison(names[1], _REVERSED[operator], names[0])
    return Comparison(names[0], operator, names[1])
