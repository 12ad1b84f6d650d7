"""R's formula algebra: from `y ~ a * b - 1` to variables and terms.

A term is a set of variables, held as a bit mask, and each operator is a small
operation on ordered sets of terms. `a * b` is `a + b + a:b`, `a / b` is
`a + a:b`, and `(a + b + c)^2` crosses the sum with itself.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain
from operator import or_
from typing import NamedTuple

from formula_repl.errors import RxError, advise, warn
from formula_repl.lazy import cached_property
from formula_repl.syntax.deparse import deparse, deparse_lines
from formula_repl.syntax.nodes import (
    Call,
    Constant,
    Embedded,
    Name,
    Node,
    Special,
    call,
    function_name,
    variable_names,
    walk,
)
from formula_repl.values.language import Formula

MAX_TERMS = 20_000

Term = tuple[int, ...]
_TermSet = dict[int, None]


@dataclass(frozen=True)
class Terms:
    """`variables` starts with the response, if any. A term lists places in `variables`."""

    formula: Formula
    variables: tuple[Node, ...]
    terms: tuple[Term, ...]
    has_intercept: bool
    offsets: tuple[int, ...]
    # If these are the fixed terms of a formula with other parts: that formula.
    whole: Formula | None = None
    # From a fit's terms: code for each variable that keeps the constants that the fit learnt.
    predvars: tuple[Node, ...] | None = None

    @property
    def has_response(self) -> bool:
        return self.formula.response is not None

    @cached_property
    def variable_labels(self) -> list[str]:
        return list(map(deparse, self.variables))

    @cached_property
    def labels(self) -> list[str]:
        return [":".join(self.variable_labels[v] for v in term) for term in self.terms]

    @cached_property
    def used_variables(self) -> list[int]:
        """The places of those that are in some term."""
        return sorted(set(chain.from_iterable(self.terms)))

    def without_other_parts(self) -> "Terms":
        """Less the variables, such as groupings, that only the rest of the whole formula has."""
        if self.whole is None:
            return self
        used = [self.has_response - 1, *self.offsets, *self.used_variables]
        return replace(self, variables=self.variables[: max(used) + 1])

    def has_margin(self, place: int, variable: int) -> bool:
        """Is the term at `place`, less one variable, covered by an earlier term?

        If so that variable is coded by contrasts; if not it needs a column for every
        level. In `a + a:b`, b has its margin a, but a lacks its margin b.
        """
        margin = set(self.terms[place]) - {variable}
        return not margin or any(margin.issubset(term) for term in self.terms[:place])


class _Expanded(NamedTuple):
    """What a right side came to, when `asked` with a response, the dot's columns and an order."""

    asked: tuple[Node | None, tuple[str, ...] | None, bool]
    right: Node
    variables: tuple[Node, ...]
    terms: tuple[Term, ...]
    has_intercept: bool
    offsets: tuple[int, ...]


def expand_formula(
    formula: Formula, columns: Sequence[str] | None = None, *, keep_order: bool = False
) -> Terms:
    """The terms of a formula. `columns` are the names that a dot stands for."""
    has_dot, written = "." in variable_names(formula.right), formula.right
    asked = (
        formula.response,
        tuple(columns) if has_dot and columns is not None else None,
        keep_order,
    )
    known: _Expanded | None = written.expanded
    if known is None or known.asked != asked:
        right = _with_dot_spelt_out(formula, columns) if has_dot else written
        expansion = _Expansion()
        known = _Expanded(asked, right, *expansion.of(formula.response, right, keep_order))
        # A formula that draws a warning must draw it each time.
        written.expanded = None if expansion.has_warned else known
    return Terms(Formula(formula.response, known.right, formula.env), *known[2:])


def sum_of(nodes: Iterable[Node]) -> Node:
    return reduce(lambda left, right: call("+", left, right), nodes)


def columns_named(node: Node) -> set[str]:
    """The names in some code, with the y of `d$y` and of `d[["y"]]`."""
    subscripts = (
        n.operands[-1] for n in walk(node) if isinstance(n, Call) and n.head in ("[", "[[")
    )
    texts = {n.value for n in subscripts if isinstance(n, Constant) and isinstance(n.value, str)}
    return texts.union(variable_names(node, members=True))


def _places(mask: int) -> Term:
    places = []
    while mask:
        places.append(mask.bit_length() - 1)
        mask ^= 1 << places[-1]
    return tuple(reversed(places))


def _with_dot_spelt_out(formula: Formula, columns: Sequence[str] | None) -> Node:
    used = set() if formula.response is None else columns_named(formula.response)
    if columns is not None and len(set(columns)) < len(columns):
        raise RxError("the data has two columns of one name, so '.' in the formula is ambiguous")
    names = [Name(column) for column in columns or () if column not in used]

    def spell(node: Node, *, binds_tightly: bool) -> Node:
        if isinstance(node, Name) and node.name == ".":
            if columns is None:
                raise RxError("'.' in a formula needs a 'data' argument", node.span)
            spelt = sum_of(names) if names else Constant(Special.NULL)
            return call("(", spelt) if binds_tightly and len(names) > 1 else spelt
        if not isinstance(node, Call) or node.head not in OPERATORS:
            return node
        tight = node.head not in ("+", "(")
        args = [a._replace(value=spell(a.value, binds_tightly=tight)) for a in node.args]
        return Call(node.function, tuple(args), node.span)

    return spell(formula.right, binds_tightly=False)


OPERATORS = {"+", "-", "*", ":", "/", "^", "%in%", "("}


class _Expansion:
    def __init__(self) -> None:
        self.variables: list[Node] = []
        self.offsets: list[int] = []
        self.has_intercept = True
        self._masks: dict[str, int] = {}
        self._removing = False
        self.has_warned = False

    def of(
        self, response: Node | None, right: Node, keep_order: bool
    ) -> tuple[tuple[Node, ...], tuple[Term, ...], bool, tuple[int, ...]]:
        own = 0 if response is None else self.variable(response)
        masks = self.terms(right)
        if own in masks:
            self.has_warned = True
            warn("the response appeared on the right-hand side and was dropped")
        offset_mask = sum(1 << place for place in self.offsets)
        terms = [_places(mask) for mask in masks if mask != own and not mask & offset_mask]
        if not keep_order:
            terms.sort(key=len)
        return tuple(self.variables), tuple(terms), self.has_intercept, tuple(self.offsets)

    def _advise(self, message: str) -> None:
        self.has_warned = True
        advise(message)

    def variable(self, node: Node) -> int:
        text = deparse(node)
        if text not in self._masks:
            self._masks[text] = 1 << len(self.variables)
            if isinstance(node, Call) and function_name(node) == "offset":
                self.offsets.append(len(self.variables))
            self.variables.append(node)
        return self._masks[text]

    def terms(self, node: Node) -> _TermSet:
        if isinstance(node, Embedded):
            node = node.value.to_syntax()
        if isinstance(node, Constant):
            return self._constant(node)
        if isinstance(node, Call) and node.head in OPERATORS and len(node.args) in (1, 2):
            # No `*` here: Python 3.12 allows only a few hundred nested calls of that kind.
            first, second = node.operands[0], node.operands[1] if len(node.args) == 2 else None
            terms = self._operation(node.head, first, second)
            _check_size(len(terms))
            return terms
        return {self.variable(node): None}

    def _constant(self, node: Constant) -> _TermSet:
        if node.value in (0, 1):
            self.has_intercept = (node.value == 1) != self._removing
        elif isinstance(node.value, str):
            hint = f"Write the name without quotes, or in backticks: `{node.value}`."
            raise RxError("a string cannot be a term of a formula", node.span, hint=hint)
        elif node.value is not Special.NULL:
            hint = "For arithmetic inside a formula, use I(), as in I(2 * x)."
            raise RxError("a number other than 0 or 1 cannot be a term", node.span, hint=hint)
        return {}

    def _operation(self, operator: str, first: Node, second: Node | None) -> _TermSet:
        if second is None:
            return self._without({}, first) if operator == "-" else self.terms(first)
        left = self.terms(first)
        if operator == "-":
            return self._difference(left, second)
        if operator == "^":
            return self._power(left, first, second)
        right = self.terms(second)
        if operator == "+":
            left |= right
            return left
        if _is_number(first) or _is_number(second):
            spelt = deparse(call(operator, first, second))
            hint = f"For arithmetic inside a formula, write I({spelt})."
            raise RxError(f"in a formula, {spelt} is not a term", first.span, hint=hint)
        if operator in ("*", ":") and len(left) == 1 and left == right:
            once, twice = deparse(first), deparse(call(operator, first, second))
            self._advise(f"in a formula, {twice} is just {once}; did you mean I({once}^2)?")
        if operator == ":":
            return _crossed(left, right)
        if operator == "%in%":
            return _crossed(left, [reduce(or_, right, 0)])
        if operator == "/":
            return left | _crossed([reduce(or_, left, 0)], right)
        return left | right | _crossed(left, right)

    def _difference(self, terms: _TermSet, second: Node) -> _TermSet:
        known = len(self.variables)
        rest = self._without(terms, second)
        if len(rest) == len(terms) and len(self.variables) > known:
            self._advise(
                f"in a formula, - {deparse(second)} takes a term away, and there is no such term;"
                " a difference needs I(), as in I(a - b)"
            )
        return rest

    def _without(self, terms: _TermSet, node: Node) -> _TermSet:
        self._removing = not self._removing
        removed = self.terms(node)
        self._removing = not self._removing
        return {term: None for term in terms if term not in removed}

    def _power(self, base: _TermSet, base_node: Node, power: Node) -> _TermSet:
        order = power.value if isinstance(power, Constant) else None
        spelt = deparse(call("^", base_node, power))
        if not isinstance(order, int | float) or not 1 <= order < float("inf"):
            hint = f"For a power of a variable, write I({spelt})."
            raise RxError("invalid power in formula", power.span, hint=hint)
        if len(base) == 1 and order > 1:
            self._advise(
                f"in a formula, {spelt} is just {deparse(base_node)}; did you mean I({spelt})?"
            )
        terms = base
        for _ in range(min(int(order), len(base)) - 1):
            terms = _crossed(base, terms)
        return terms


def _is_number(node: Node) -> bool:
    return isinstance(node, Constant) and node.value in (0, 1)


def _crossed(left: Iterable[int], right: Iterable[int]) -> _TermSet:
    crossed: _TermSet = {}
    for term in left:
        crossed.update({term | other: None for other in right})
        _check_size(len(crossed))
    return crossed


def _check_size(count: int) -> None:
    if count > MAX_TERMS:
        hint = "To cross variables only in pairs, write (a + b + c)^2."
        raise RxError(f"the formula expands past the limit of {MAX_TERMS:,} terms", hint=hint)


def formula_text(formula: Formula) -> str:
    return "\n".join(deparse_lines(formula.node))
