"""Reading the `s(...)` terms of a formula. `s` means something only there."""

from dataclasses import replace

from formula_repl.errors import RxError, listing
from formula_repl.formula.parts import split_specials
from formula_repl.formula.terms import Terms, expand_formula
from formula_repl.models.families.additive.smooths import KINDS, SmoothTerm
from formula_repl.runtime.builtins.converters import converter_for
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse, label
from formula_repl.syntax.nodes import Call, Node, function_name
from formula_repl.values.language import Formula

_SETTINGS: dict[str, type] = {"k": int, "bs": str, "fx": bool, "sp": float, "m": int}
_TENSORS = "te", "ti", "t2"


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
    right = split_specials(whole.formula.right, ["s"])[0]
    offsets = tuple(places[old] for old in whole.offsets)
    terms = Terms(
        whole.formula._replace(right=right), variables, plain, whole.has_intercept, offsets
    )
    return replace(terms, whole=whole.formula), [_smooth(context, node, formula) for node in calls]


def _is_smooth(node: Node) -> bool:
    if isinstance(node, Call) and function_name(node) in _TENSORS:
        hint = "For a surface over two variables in the same units, use s(x, z)."
        raise RxError(f"{function_name(node)}() terms are not provided", node.span, hint=hint)
    return isinstance(node, Call) and function_name(node) == "s"


def _smooth(context: Context, node: Call, formula: Formula) -> SmoothTerm:
    variables = tuple(label(code) for name, code in node.args if name is None)
    named, settings = {name: code for name, code in node.args if name}, {}
    by = named.pop("by", None)
    for name, code in named.items():
        if name not in _SETTINGS:
            hint = f"It takes {listing(['by', *_SETTINGS])}. The basis size is k."
            raise RxError(f"s() has no argument named '{name}'", node.span, hint=hint)
        value = context.evaluate(code, formula.env)
        try:
            settings[name] = converter_for(_SETTINGS[name])(value, formula.env)
        except RxError as error:
            raise RxError(f"'{name}' of s() {error.message}", code.span) from None
    kind, size = settings.get("bs", "tp"), settings.get("k", -1)
    if kind not in KINDS:
        raise RxError(f'bs = "{kind}" is not provided', node.span, hint=f"Use {listing(KINDS)}.")
    if settings.get("m", 2) != 2:
        raise RxError("only m = 2 is provided: the penalty is on the second derivative", node.span)
    if not variables or len(set(variables)) < len(variables):
        raise RxError("s() needs one or more different variables", node.span)
    is_unpenalised, smoothing = settings.get("fx", False), settings.get("sp")
    by_name = label(by) if by else None
    return SmoothTerm(
        variables, kind, size if size > 0 else None, by_name, is_unpenalised, smoothing
    )
