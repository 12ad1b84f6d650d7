"""Reading the `s(...)` terms of a formula. `s` means something only there."""

from dataclasses import replace
from typing import Any

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.formula.parts import split_specials
from formula_repl.formula.terms import Terms, expand_formula
from formula_repl.models.families.additive.smooths import KINDS, SmoothTerm
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse, label
from formula_repl.syntax.nodes import Call, Constant, Node, function_name
from formula_repl.values.coerce import as_vector, describe
from formula_repl.values.core import Vector
from formula_repl.values.language import Formula

_WORDS = "s", "te", "ti", "t2"
_SETTINGS = "k", "bs", "fx", "sp", "m"
_MARGIN_KINDS, _MARGIN_SIZE = ("cr", "cc"), 5


def additive_terms(
    context: Context, formula: Formula, columns: list[str] | None
) -> tuple[Terms, list[SmoothTerm]]:
    """The parametric terms, whose variables go on to list the smooths', and the smooths."""
    if formula.response is None:
        raise RxError("the formula needs a response, as in y ~ s(x)")
    whole = expand_formula(formula, columns)
    for term, text in zip(whole.terms, whole.labels, strict=True):
        if len(term) > 1 and any(_is_smooth(whole.variables[place]) for place in term):
            hint = "For a curve in each group, write g + s(x, by = g)."
            raise RxError(f"a smooth cannot be part of an interaction, as in {text}", hint=hint)
    calls = [
        node
        for term in whole.terms
        if isinstance(node := whole.variables[term[0]], Call) and _is_smooth(node)
    ]
    kept = [node for node in whole.variables if not _is_smooth(node)]
    needed = [code for node in calls for name, code in node.args if name in (None, "by")]
    variables = tuple({deparse(node): node for node in (*kept, *needed)}.values())
    # The smooths leave the variables, so the others have new places.
    places = {
        old: new
        for new, old in enumerate(p for p, n in enumerate(whole.variables) if not _is_smooth(n))
    }
    plain = tuple(tuple(places[old] for old in term) for term in whole.terms if term[0] in places)
    right = split_specials(whole.formula.right, _WORDS)[0]
    offsets = tuple(places[old] for old in whole.offsets)
    terms = Terms(
        whole.formula._replace(right=right), variables, plain, whole.has_intercept, offsets
    )
    return replace(terms, whole=whole.formula), [_smooth(context, node, formula) for node in calls]


def _is_smooth(node: Node) -> bool:
    return isinstance(node, Call) and function_name(node) in _WORDS


def _smooth(context: Context, node: Call, formula: Formula) -> SmoothTerm:
    word, codes = function_name(node), [code for name, code in node.args if name is None]
    variables = tuple(map(label, codes))
    if not codes or len(set(variables)) < len(codes) or any(isinstance(c, Constant) for c in codes):
        hint = "The size of its basis is given by name, as in s(x, k = 5)."
        raise RxError(f"{word}() needs one or more different variables", node.span, hint=hint)
    named = {name: code for name, code in node.args if name}
    by = named.pop("by", None)
    given = {name: _setting(context, node, name, code, formula) for name, code in named.items()}
    if any(order != 2 for order in given.get("m", ())):
        raise RxError("only m = 2 is provided: the penalty is on the second derivative", node.span)
    count, allowed = (1, KINDS) if word == "s" else (len(codes), _MARGIN_KINDS)
    for name, values in given.items():
        if len(values) not in ((1, count) if name in ("k", "bs") else (1,)):
            raise RxError(f"'{name}' of {word}() has {len(values)} values", node.span)
    kinds, sizes = (
        given.get("bs", allowed[:1]),
        [int(k) if k > 0 else 0 for k in given.get("k", [0])],
    )
    for kind in set(kinds) - set(allowed):
        hint = f"Use {listing(allowed)}."
        raise RxError(f'bs = "{kind}" is not provided in {word}()', node.span, hint=hint)
    rest = label(by) if by else None, bool(given.get("fx", [0])[0]), given.get("sp", [None])[0]
    if word == "s":
        return SmoothTerm(variables, kinds[0], sizes[0] or None, *rest)
    if word == "t2" or count > 2:
        raise RxError("only te() and ti() of one or two variables are provided", node.span)
    margins = tuple(
        (kinds[n % len(kinds)], sizes[n % len(sizes)] or _MARGIN_SIZE) for n in range(count)
    )
    return SmoothTerm(variables, "tensor", None, *rest, word, margins)


def _setting(context: Context, node: Call, name: str, code: Node, formula: Formula) -> list[Any]:
    word = function_name(node)
    if name not in _SETTINGS:
        hint = f"It takes {listing(['by', *_SETTINGS])}. The size of the basis is k."
        raise RxError(f"{word}() has no argument named '{name}'", node.span, hint=hint)
    value = context.evaluate(code, formula.env)
    is_fit = isinstance(value, Vector) and (
        value.kind == "character" if name == "bs" else value.is_numeric
    )
    if (
        not is_fit
        or as_vector(value).missing().any()
        or (name == "k" and np.isinf(as_vector(value).data).any())
    ):
        raise RxError(f"'{name}' of {word}() cannot be {describe(value)}", code.span)
    return as_vector(value).items()
