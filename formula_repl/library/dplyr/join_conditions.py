"""What makes two rows partners: equal keys, and comparisons such as date >= start."""

from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.keys import order_by_keys
from formula_repl.numerics.segments import Segments
from formula_repl.runtime.assignment import name_in
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.syntax.nodes import EMPTY, Call, Name, Node, head_of
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Floats, Ints, Vector, list_of, strings
from formula_repl.values.environment import LazyDots
from formula_repl.values.frame import Frame
from formula_repl.values.grouping import Groups, rank_keys
from formula_repl.values.limits import require_memory
from formula_repl.values.stacking import stack_alike

_REVERSED = {"==": "==", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_INEQUALITIES = ("<", "<=", ">", ">=")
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
    x: Frame, y: Frame, left: Groups, right: Groups, comparisons: list[Comparison]
) -> tuple[Ints, Ints]:
    """The pairs of rows that share a group and pass every comparison."""
    comparisons = sorted(comparisons, key=lambda own: own.rule == "closest")
    tests = [_Test.of(x, y, own) for own in comparisons]
    only_nearest = len(tests) == 1 and comparisons[0].rule == "closest"
    ours, theirs = _candidates(left, right, tests, only_nearest)
    for own, (needed, ranks) in zip(comparisons, tests, strict=True):
        passes = np.flatnonzero(ranks[theirs] >= needed[ours])
        ours, theirs = ours[passes], theirs[passes]
        if own.rule == "closest":
            best = np.full(x.nrow, y.nrow)
            np.minimum.at(best, ours, ranks[theirs])
            is_best = ranks[theirs] == best[ours]
            ours, theirs = ours[is_best], theirs[is_best]
    return np.divmod(np.sort(ours * y.nrow + theirs), max(y.nrow, 1))


class _Test(NamedTuple):
    """A comparison that a row of y passes if its rank is at least what the row of x needs."""

    needed: Ints
    ranks: Ints

    @classmethod
    def of(cls, x: Frame, y: Frame, own: Comparison) -> "_Test":
        keys = rank_keys(stack_alike([x.column(own.left), y.column(own.right)]))
        ours, theirs = np.split(-keys if ">" in own.operator else keys, [x.nrow])
        steps: Floats = np.sort(theirs[~np.isnan(theirs)])
        needed = np.searchsorted(steps, ours, "left" if "=" in own.operator else "right")
        return cls(needed, np.where(np.isnan(theirs), -1, np.searchsorted(steps, theirs)))


def _candidates(
    left: Groups, right: Groups, tests: list[_Test], only_nearest: bool
) -> tuple[Ints, Ints]:
    """Pairs that include all that pass, and are far fewer than all there are.

    With y sorted by group and then by its first rank, a row's partners lie from where the running
    greatest of each rank reaches what it needs, to where the same holds from the other end.
    """
    order = order_by_keys([right.codes, tests[0].ranks])
    span = len(order) + 2
    ours, theirs = left.codes * span, right.codes[order] * span
    starts, ends = np.zeros_like(ours), np.where(ours < 0, 0, len(order))
    for needed, ranks in tests:
        ahead = np.maximum.accumulate(ranks[order] + theirs)
        behind = np.maximum.accumulate((ranks[order] - theirs)[::-1])
        starts = np.maximum(starts, np.searchsorted(ahead, needed + ours))
        ends = np.minimum(ends, len(order) - np.searchsorted(behind, needed - ours))
        if only_nearest and len(order):
            nearest = ahead[np.minimum(starts, len(order) - 1)]
            ends = np.minimum(ends, np.searchsorted(ahead, nearest, "right"))
    found = Segments(np.maximum(ends - starts, 0))
    require_memory(4 * int(found.counts.sum()), "a join")
    return found.spread(np.arange(len(ours))), order[found.spread(starts) + found.places]


def _comparisons(node: Node) -> list[Comparison]:
    if name := name_in(node):
        return [Comparison(name, "==", name)]
    head, operands = head_of(node), node.operands if isinstance(node, Call) else []
    if head == "closest" and len(operands) == 1 and head_of(operands[0]) in _INEQUALITIES:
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
