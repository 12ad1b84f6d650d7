"""Split a formula into its parts, all of which share one model frame.

In `y ~ x + (1 | g)`, `y ~ x | firm` and `y ~ x + strata(g)`, the fixed terms are `y ~ x`. A family
splits off the rest, hands their variables to `shared_terms`, and so gets one frame in which a row
that is missing from any part is dropped once. `part_of` then views that frame as another part's.

    fixed, bars = split_bars(formula.right)
    others = [code for bar in bars for code in (bar.left, bar.group)]
    frame = model_frame(shared_terms(formula, fixed, others, columns), ...)
    slopes = part_of(frame, bars[0].left)
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from formula_repl.errors import RxError
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.scopes import updated_formula
from formula_repl.formula.terms import OPERATORS, Terms, expand_formula
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Call, Constant, Node, call, function_name, head_of
from formula_repl.values.language import Formula


class Bar(NamedTuple):
    """`(left | group)`, or with `||` if its effects are not correlated."""

    left: Node
    group: Node
    is_correlated: bool


def split_parts(right: Node) -> list[Node]:
    """`a + b | c | d` as its three parts. A bar inside brackets does not split."""
    if isinstance(right, Call) and right.head == "|":
        first, last = right.operands
        return [*split_parts(first), last]
    return [right]


def split_bars(right: Node) -> tuple[Node, list[Bar]]:
    """The right side without its `(x | g)` terms, and those terms."""
    rest, found = _taken_out(right, lambda node: node.head in ("|", "||"))
    return rest, [Bar(bar.operands[0], bar.operands[1], bar.head == "|") for bar in found]


def split_specials(right: Node, words: Collection[str]) -> tuple[Node, list[Call]]:
    """The right side without its calls of these words, such as `strata(g)`, and those calls."""
    return _taken_out(right, lambda node: function_name(node) in words)


def shared_terms(
    whole: Formula, fixed: Node, others: Iterable[Node], columns: Sequence[str] | None = None
) -> Terms:
    """The terms of `fixed`, whose variables go on to list those in the other parts.

    Each of `others` is read as a formula's right side: wrap arithmetic in `I()`.
    """
    terms = expand_formula(whole._replace(right=fixed), columns)
    variables = dict(zip(terms.variable_labels, terms.variables, strict=True))
    for right in others:
        part = expand_formula(Formula(None, right, whole.env))
        for text, node in zip(part.variable_labels, part.variables, strict=True):
            variables.setdefault(text, node)
    return replace(terms, variables=tuple(variables.values()), whole=whole)


def part_of(frame: ModelFrame, right: Node) -> ModelFrame:
    """The same rows and columns, with the terms of another part. A recipe can be built from it."""
    shared = frame.terms
    part = expand_formula(Formula(None, right, shared.formula.env))
    places = [shared.variable_labels.index(text) for text in part.variable_labels]
    terms = tuple(tuple(places[variable] for variable in term) for term in part.terms)
    formula = shared.formula._replace(right=right)
    own = replace(shared, formula=formula, terms=terms, has_intercept=part.has_intercept)
    return frame.with_terms(own)


def updated_parts(old: Formula, new: Formula) -> Formula:
    """`update` for a formula with `|` parts: each by its own, and one that is not given stays."""
    olds, news = split_parts(old.right), split_parts(new.right)
    changed = [
        updated_formula(old._replace(right=before), new._replace(right=after))
        for before, after in zip(olds, news, strict=False)
    ]
    rights = [*(part.right for part in changed), *olds[len(news) :], *news[len(olds) :]]
    return changed[0]._replace(right=reduce(lambda left, right: call("|", left, right), rights))


def _taken_out(right: Node, is_wanted: Callable[[Call], bool]) -> tuple[Node, list[Call]]:
    found: list[Call] = []

    def rest_of(node: Node) -> Node | None:
        if not isinstance(node, Call):
            return node
        if is_wanted(node):
            found.append(node)
            return None
        if node.head not in OPERATORS:
            return node
        count = len(found)
        rests = [rest_of(operand) for operand in node.operands]
        if len(found) == count:
            return node
        is_summand = node.head in ("+", "(") or (
            node.head == "-" and len(rests) == 2 and rests[1] is node.operands[1]
        )
        if not is_summand:
            message = f"{deparse(found[count])} must be a term of its own, added with +"
            raise RxError(message, node.span)
        kept = [rest for rest in rests if rest is not None]
        if node.head == "+" and len(kept) == 1:
            return kept[0]
        return call(head_of(node), *kept) if kept else None

    return rest_of(right) or Constant(1.0), found
