"""Changing a formula, and which of its terms may come or go."""

from collections.abc import Iterable
from dataclasses import replace
from functools import reduce

from formula_repl.errors import RxError, listing, suggestion
from formula_repl.formula.terms import Terms, expand_formula, sum_of
from formula_repl.syntax.nodes import Constant, Name, Node, call, head_of, replace_names
from formula_repl.values.language import Formula

# A term as the set of its variables, so that a:b and b:a are one.
TermKey = frozenset[str]


def term_keys(terms: Terms) -> list[TermKey]:
    return [frozenset(terms.variable_labels[v] for v in term) for term in terms.terms]


def term_node(terms: Terms, place: int) -> Node:
    nodes = (terms.variables[variable] for variable in terms.terms[place])
    return reduce(lambda left, right: call(":", left, right), map(_as_operand, nodes))


def formula_with(terms: Terms, places: Iterable[int]) -> Formula:
    """The formula that spells out these terms one by one, with the offsets and the intercept."""
    nodes = [term_node(terms, place) for place in places]
    right = sum_of(
        [*nodes, *(terms.variables[place] for place in terms.offsets)] or [Constant(1.0)]
    )
    return terms.formula._replace(
        right=right if terms.has_intercept else call("-", right, Constant(1.0))
    )


def part_of_terms(whole: Terms, formula: Formula) -> Terms:
    """Fewer terms, or no response, with the order, intercept and constants of `whole`."""
    terms, order = expand_formula(formula), term_keys(whole)
    ranked = sorted(
        zip(term_keys(terms), terms.terms, strict=True), key=lambda t: order.index(t[0])
    )
    predvars = None
    if whole.predvars:
        known = dict(zip(whole.variable_labels, whole.predvars, strict=True))
        predvars = tuple(known[text] for text in terms.variable_labels)
    kept = tuple(term for _, term in ranked)
    return replace(terms, terms=kept, has_intercept=whole.has_intercept, predvars=predvars)


def updated_formula(old: Formula, new: Formula) -> Formula:
    """`new`, in which a dot stands for the same side of `old`, simplified."""
    response = old.response
    if new.response is not None:
        response = new.response if response is None else _filled(new.response, response)
    terms = expand_formula(Formula(response, _filled(new.right, old.right), old.env))
    return formula_with(terms, range(len(terms.terms)))


def scope_terms(terms: Terms, scope: Formula) -> Terms:
    """The terms of a scope, in which a dot stands for the model's own."""
    return expand_formula(updated_formula(terms.formula, scope))


def droppable(terms: Terms, lower: Terms | None = None) -> list[int]:
    """The places of the terms that `lower` lacks and no other such term contains."""
    keys, fixed = term_keys(terms), set(term_keys(lower)) if lower else set()
    if lower and (extra := _labels_outside(lower, keys)):
        raise RxError(f"lower scope has term {listing(extra)} not included in model")
    free = [key for key in keys if key not in fixed]
    return [i for i, key in enumerate(keys) if key not in fixed and not any(key < k for k in free)]


def addable(terms: Terms, upper: Terms) -> list[int]:
    """The places in `upper` of the terms that the model lacks, and whose margins it has."""
    keys, present = term_keys(upper), set(term_keys(terms))
    if extra := _labels_outside(terms, keys):
        hint = "To keep the model's own terms in the scope, start it with ~ . +"
        raise RxError(f"upper scope does not include model term {listing(extra)}", hint=hint)
    new = [key for key in keys if key not in present]
    return [i for i, key in enumerate(keys) if key not in present and not any(k < key for k in new)]


def places_in(terms: Terms, wanted: Terms) -> list[int]:
    """Where each of the wanted terms is among `terms`."""
    keys = term_keys(terms)
    if extra := _labels_outside(wanted, keys):
        hint = suggestion(extra[0], terms.labels) or f"The terms are {listing(terms.labels)}."
        raise RxError("scope is not a subset of term labels", hint=hint)
    return [keys.index(key) for key in term_keys(wanted)]


def _labels_outside(terms: Terms, keys: list[TermKey]) -> list[str]:
    known, pairs = set(keys), zip(terms.labels, term_keys(terms), strict=True)
    return [label for label, key in pairs if key not in known]


def _filled(template: Node, side: Node) -> Node:
    def fill(name: Name) -> Node:
        return side if name.name == "." else name

    return replace_names(template, fill)


def _as_operand(variable: Node) -> Node:
    """A comparison or the like keeps its brackets, so that it stays one variable."""
    is_loose = head_of(variable) in ("|", "||", "&", "&&", "==", "!=", "<", ">", "<=", ">=", "!")
    return call("(", variable) if is_loose else variable
