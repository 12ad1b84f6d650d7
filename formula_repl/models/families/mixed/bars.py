"""From the `(x | g)` terms of a formula to one plain bar for each block of random effects."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple

from formula_repl.errors import RxError
from formula_repl.formula.parts import split_bars, split_specials
from formula_repl.formula.terms import expand_formula, sum_of
from formula_repl.numerics.mixed.covariance import Shape
from formula_repl.syntax.deparse import deparse, label
from formula_repl.syntax.nodes import Call, Constant, Node, call, function_name, head_of
from formula_repl.values.language import Formula

_SHAPES: dict[str, Shape] = {"us": "unstructured", "diag": "diagonal"}


class RandomBar(NamedTuple):
    """The effects `left` vary among the combinations of the variables in `group`."""

    left: Node
    group: tuple[Node, ...]
    shape: Shape = "unstructured"

    @property
    def group_name(self) -> str:
        return ":".join(map(label, self.group))

    @property
    def node(self) -> Call:
        bar = call("|", self.left, reduce(lambda a, b: call(":", a, b), self.group))
        return call("diag" if self.shape == "diagonal" else "(", bar)

    @property
    def text(self) -> str:
        return deparse(self.node)


class MixedFormula(NamedTuple):
    """`whole` is the formula as lme4 shows it, with each `||` spelt out."""

    whole: Formula
    fixed: Node
    bars: list[RandomBar]

    @classmethod
    def of(cls, formula: Formula) -> "MixedFormula":
        whole = formula._replace(right=_without_double_bars(formula.right, formula))
        rest, tagged = split_specials(whole.right, {*_SHAPES, "cs", "ar1"})
        fixed, plain = split_bars(rest)
        bars = [
            RandomBar(bar.left, group) for bar in plain for group in _groups(bar.group, formula)
        ]
        return cls(whole, fixed, bars + [bar for node in tagged for bar in _tagged(node, formula)])

    @property
    def other_parts(self) -> list[Node]:
        return [node for bar in self.bars for node in (bar.left, *bar.group)]

    def with_bars(self, bars: Iterable[RandomBar]) -> Formula:
        return self.whole._replace(right=sum_of([self.fixed, *(bar.node for bar in bars)]))


def effect_terms(left: Node, formula: Formula) -> tuple[bool, list[Node]]:
    """Whether the left of a bar has an intercept, and its other terms."""
    terms = expand_formula(Formula(None, left, formula.env))
    return terms.has_intercept, [
        _crossed([terms.variables[v] for v in term]) for term in terms.terms
    ]


def _crossed(variables: Sequence[Node]) -> Node:
    return reduce(lambda left, right: call(":", left, right), variables)


def _without_double_bars(node: Node, formula: Formula) -> Node:
    if not isinstance(node, Call) or node.head not in ("+", "-", "(", "||"):
        return node
    if node.head != "||":
        return call(node.head, *(_without_double_bars(part, formula) for part in node.operands))
    left, group = node.operands
    has_intercept, terms = effect_terms(left, formula)
    lefts: list[Node] = [Constant(1.0)] if has_intercept else []
    lefts += [call("+", Constant(0.0), term) for term in terms]
    if not lefts:
        raise RxError(f"({deparse(node)}) has no effects", node.span)
    return sum_of(call("(", call("|", each, group)) for each in lefts)


def _groups(node: Node, formula: Formula) -> list[tuple[Node, ...]]:
    """`a/b` is `b:a` and then `a`."""
    if isinstance(node, Call) and node.head == "(":
        return _groups(node.operands[0], formula)
    if isinstance(node, Call) and node.head == "/":
        outer, inner = (_groups(operand, formula) for operand in node.operands)
        return [*(group + outer[0] for group in inner), *outer]
    terms = expand_formula(Formula(None, node, formula.env))
    if not terms.terms:
        raise RxError(f"'{deparse(node)}' cannot group the rows", node.span, hint="Name a factor.")
    return [tuple(terms.variables[place] for place in term) for term in terms.terms]


def _tagged(node: Call, formula: Formula) -> list[RandomBar]:
    name = function_name(node)
    if name not in _SHAPES or len(node.args) != 1 or head_of(node.operands[0]) != "|":
        hint = "Write (x | g), (x || g) or diag(x | g). For other structures, see lme()."
        raise RxError(f"the random term {deparse(node)} is not provided", node.span, hint=hint)
    (bar,) = split_bars(node.operands[0])[1]
    return [RandomBar(bar.left, group, _SHAPES[name]) for group in _groups(bar.group, formula)]
