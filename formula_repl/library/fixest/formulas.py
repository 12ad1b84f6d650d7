"""fixest's formulas: `y ~ x | effects | endogenous ~ instruments`, and several fits in one."""

from collections.abc import Callable, Iterator
from functools import reduce
from itertools import accumulate, combinations, product

from formula_repl.errors import RxError, advise
from formula_repl.formula.parts import split_parts
from formula_repl.formula.terms import OPERATORS, sum_of
from formula_repl.library.arguments.panels import summands
from formula_repl.models.families.panel.absorbed import Absorbed
from formula_repl.models.families.panel.packages.fixest import split_instruments
from formula_repl.models.families.panel.specification import Sides
from formula_repl.syntax.deparse import deparse, label
from formula_repl.syntax.nodes import Call, Constant, Name, Node, call, head_of, walk
from formula_repl.values.language import Formula

_STEPWISE = ("sw", "sw0", "csw", "csw0", "mvsw")
_MOST_FITS = 10_000


def sides_of(formula: Formula, more_effects: list[Node]) -> Sides:
    main, iv = split_instruments(formula)
    linear, *rest = split_parts(main.right)
    if len(rest) > 1:
        hint = "Write y ~ x | effects | endogenous ~ instruments, and cluster = ~g."
        raise RxError("the formula has too many | parts", rest[1].span, hint=hint)
    if rest and head_of(summands(rest[0])[0]) == "~":
        hint = "Leave out the brackets: y ~ x | endogenous ~ instruments."
        raise RxError("instruments come last, with no brackets", rest[0].span, hint=hint)
    terms = [term for part in [*rest, *more_effects] for term in summands(part)]
    effects = _merged([absorbed_of(term) for term in terms if not isinstance(term, Constant)])
    linear = _with_powers(linear)
    if iv is None or iv.response is None:
        return Sides(formula, main.response, linear, None, effects, obeys_zero=True)
    regressors, instruments = (call("+", linear, _with_powers(n)) for n in (iv.response, iv.right))
    if both := {*map(deparse, summands(iv.response))} & {*map(deparse, summands(instruments))}:
        raise RxError(f"{min(both)} is endogenous, so it cannot also be a control or an instrument")
    return Sides(formula, main.response, regressors, instruments, effects, obeys_zero=True)


def absorbed_of(term: Node) -> Absorbed:
    """`a^b` crosses factors, `a[x]` adds a slope for each level, and `a[[x]]` is only that."""
    if isinstance(term, Call) and term.head in ("^", ":"):
        first, last = map(absorbed_of, term.operands)
        name = f"{first.name}{term.head}{last.name}"
        return last._replace(name=name, factors=first.factors + last.factors)
    if isinstance(term, Call) and term.head in ("[", "[[") and not _picks_column(term):
        owner, *slopes = term.operands
        return absorbed_of(owner)._replace(slopes=tuple(slopes), has_intercept=term.head == "[")
    if head_of(term) in ("*", "-", "/"):
        message = f"{deparse(term)} cannot be a fixed effect or a cluster"
        raise RxError(message, term.span, hint="Cross two factors with a^b; add slopes with a[x].")
    return Absorbed.of(term)


def several(formula: Formula) -> Iterator[tuple[dict[str, str], Formula]]:
    """Each fit that `c()` and the stepwise functions ask for, with what sets it apart."""
    main, iv = split_instruments(formula)
    linear, *rest = split_parts(main.right)
    is_many = main.response is not None and head_of(main.response) in ("c", "sw")
    choices = {
        "fixef": _steps(rest[0]) if rest else None,
        "lhs": main.response.operands if isinstance(main.response, Call) and is_many else None,
        "rhs": _steps(linear),
    }
    varying = {name: nodes for name, nodes in choices.items() if nodes is not None}
    for nodes in product(*varying.values()):
        chosen = dict(zip(varying, nodes, strict=True))
        parts = [
            chosen.get("rhs", linear),
            *([chosen["fixef"], *rest[1:]] if "fixef" in chosen else rest),
        ]
        parts += [iv.response] if iv and iv.response else []
        right = reduce(lambda left, part: call("|", left, part), parts)
        one = Formula(chosen.get("lhs", main.response), right, formula.env)
        one = Formula(one.node, iv.right, formula.env) if iv else one
        yield {name: label(node) for name, node in chosen.items()}, one if varying else formula


def rewritten(node: Node, replacement: Callable[[Node], Node | None]) -> Node:
    if (new := replacement(node)) is not None:
        return new
    if not isinstance(node, Call):
        return node
    args = tuple(arg._replace(value=rewritten(arg.value, replacement)) for arg in node.args)
    if all(new.value is old for new, old in zip(args, node.operands, strict=True)):
        return node
    changed = Call(node.function, args, node.span)
    return sum_of(summands(changed)) if node.head == "+" and len(args) == 2 else changed


def _with_powers(right: Node) -> Node:
    """Here `x^2` is the square of x."""

    def squared(node: Node) -> Node | None:
        if isinstance(node, Call) and node.head == "^":
            inside = summands(node.operands[0])
            if len(inside) > 1 and all(isinstance(term, Name) for term in inside):
                advise(f"in fixest, {deparse(node)} is a power of the sum; for interactions, use *")
            return call("I", node)
        return None if head_of(node) in OPERATORS else node

    return rewritten(right, squared)


def _steps(right: Node) -> list[Node] | None:
    calls = [node for node in walk(right) if isinstance(node, Call) and node.head in _STEPWISE]
    if not calls:
        return None
    if len(calls) > 1:
        raise RxError("each part of the formula can have one stepwise function", calls[1].span)
    word, items = calls[0].head, [summands(item) for item in calls[0].operands]
    if word == "mvsw" and 2 ** len(items) > _MOST_FITS:
        raise RxError(f"mvsw() of {len(items)} terms asks for more than {_MOST_FITS:,} fits")
    if word == "mvsw":
        subsets = (s for size in range(len(items) + 1) for s in combinations(items, size))
        items = [[term for item in subset for term in item] for subset in subsets]
    items = list(accumulate(items)) if word.startswith("csw") else items
    items = [[], *items] if word.endswith("0") else items

    def step(terms: list[Node]) -> Node:
        kept = [new for old in summands(right) for new in (terms if old is calls[0] else [old])]
        inner = sum_of(terms or [Constant(1.0)])
        return rewritten(sum_of(kept or [inner]), lambda n: inner if n is calls[0] else None)

    return [step(terms) for terms in items]


def _picks_column(term: Call) -> bool:
    """As `d[["firm"]]` and `d[, 2]` do."""
    inner = term.operands[1:]
    return any(isinstance(n, Constant) or (isinstance(n, Name) and not n.name) for n in inner)


def _merged(effects: list[Absorbed]) -> tuple[Absorbed, ...]:
    """`a + a[[x]]` is `a[x]`."""
    by_name: dict[str, Absorbed] = {}
    for effect in effects:
        known = by_name.get(effect.name, effect)
        slopes = {deparse(slope): slope for slope in (*known.slopes, *effect.slopes)}
        has_intercept = known.has_intercept or effect.has_intercept
        by_name[effect.name] = Absorbed(*known[:2], tuple(slopes.values()), has_intercept)
    return tuple(by_name.values())
