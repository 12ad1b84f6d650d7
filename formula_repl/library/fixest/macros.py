"""Short ways to write many terms in fixest's formulas."""

import re
from functools import reduce

from formula_repl.errors import RxError, Source
from formula_repl.formula.parts import split_parts
from formula_repl.formula.terms import sum_of
from formula_repl.library.arguments.panels import summands
from formula_repl.library.fixest.formulas import rewritten
from formula_repl.library.stats.models.model_setup import formula_of
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import SessionState
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import EMPTY, Arg, Call, Constant, Name, Node, call, head_of
from formula_repl.syntax.parser import parse
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import NULL, Value, strings
from formula_repl.values.language import Formula, is_formula


class Macros(SessionState):
    """What `setFixest_fml` has named."""

    def __init__(self) -> None:
        self.terms: dict[str, Node] = {}


def expanded(
    context: Context, formula: Formula, macros: dict[str, Node] | None = None, data: Value = NULL
) -> Formula:
    """With `.[names]`, `x.[1:3]`, `..macro` and `l(x, 0:2)` spelt out.

    `x..` and `regex("pattern")` stand for columns of `data`. A comma first, as in `.[, names]`,
    gives the terms as arguments rather than as a sum.
    """
    known = context.state(Macros).terms | (macros or {})
    columns = text_items(data.attrs.get("names", NULL))

    def filled(node: Node) -> Value:
        value = context.evaluate(node, formula.env)
        if value.type_name != "character":
            return value
        return strings(own for text in text_items(value) for own in _filled(context, text, formula))

    def terms_for(node: Node) -> list[Node] | None:
        if (
            isinstance(node, Name)
            and re.fullmatch(r"[^.].*\.\.", node.name)
            and columns
            and node.name not in columns
        ):
            return _some([name for name in columns if name.startswith(node.name[:-2])], node)
        if not isinstance(node, Call) or not node.args:
            return None
        first, last = node.operands[0], node.operands[-1]
        if node.head == "[" and isinstance(first, Name) and first.name.endswith("."):
            return _terms_in(filled(last), first.name[:-1])
        if node.head in ("..", "regex") and columns:
            pattern = "|".join(text_items(filled(last)))
            found = context.call(
                "grep",
                pattern.removeprefix("!"),
                columns,
                value=True,
                perl=True,
                invert=pattern.startswith("!"),
            )
            return _some(text_items(found), node)
        return None

    def spelt(node: Node) -> Node | None:
        if isinstance(node, Name) and node.name in known:
            return rewritten(
                known[node.name],
                lambda own: None if isinstance(own, Name) and own.name in known else spelt(own),
            )
        if (terms := terms_for(node)) is not None:
            return sum_of(terms) if terms else Constant(1.0)
        if not isinstance(node, Call):
            return None
        if (
            node.head in ("l", "f", "d")
            and len(node.args) == 2
            and head_of(node.operands[1]) in (":", "c")
        ):
            lags = as_floats(as_vector(context.evaluate(node.operands[1], formula.env))).tolist()
            return sum_of(call(node.head, node.operands[0], Constant(lag)) for lag in lags)
        listed = [terms_for(own) if _is_listed(own) else None for own in node.operands]
        if all(own is None for own in listed):
            return None
        args = [
            Arg(name, part)
            for (name, own), terms in zip(node.args, listed, strict=True)
            for part in ([rewritten(own, spelt)] if terms is None else terms)
        ]
        return Call(node.function, tuple(args), node.span)

    response = formula.response and terms_for(formula.response)
    if isinstance(response, list) and len(response) > 1:
        formula = formula._replace(response=call("c", *response))
    return Formula.from_call(rewritten(formula.node, spelt), formula.env)


@builtin("xpd", snake_case=True)
def xpd(
    context: Context,
    fml: Value | None = None,
    *,
    dots: Dots,
    add: Value | None = None,
    lhs: Value | None = None,
    rhs: Value | None = None,
    data: Value = NULL,
) -> Formula:
    """Spell out a formula's macros: `..name`, as given here or to `setFixest_fml`, and `.[x]`.

    `lhs` and `rhs` replace a side, and `add` adds terms. With `data`, `x..` and `regex("x")` work.

    > xpd(y ~ x + ..controls, ..controls = c("a", "b"))
    y ~ x + a + b
    """
    formula = formula_of(fml, context.env) if fml else Formula(None, Constant(1.0), context.env)
    if lhs is not None:
        formula = formula._replace(response=_terms_of(lhs))
    if rhs is not None:
        formula = formula._replace(right=_terms_of(rhs))
    if add is not None:
        if formula.response is not None and head_of(formula.response) == "~":
            raise RxError("'add' cannot be used with instruments")
        first, *rest = split_parts(formula.right)
        added = sum_of([*summands(first), *summands(_terms_of(add))])
        formula = formula._replace(right=reduce(lambda a, b: call("|", a, b), rest, added))
    return expanded(context, formula, _macros(dots), data)


@builtin("setFixest_fml", snake_case=True)
def set_fixest_fml(context: Context, *, dots: Dots, reset: bool = False) -> None:
    """Name sets of terms for later formulas, as in `setFixest_fml(..controls = ~ a + b)`.

    > setFixest_fml(..size = ~ wt + hp)
    > xpd(mpg ~ ..size)
    mpg ~ wt + hp
    """
    state = context.state(Macros)
    state.terms = ({} if reset else state.terms) | _macros(dots)


def _macros(dots: Dots) -> dict[str, Node]:
    if not all(re.match(r"\.\.[A-Za-z]", name or "") for name, _ in dots):
        raise RxError("each macro needs a name that starts with two dots, such as ..controls")
    return {name: _terms_of(value) for name, value in dots.named.items()}


def _filled(context: Context, text: str, formula: Formula) -> list[str]:
    """A text for each value of each `.[code]` inside it."""
    if (field := re.search(r"(?<!\\)\.\[([^][]+)\]", text)) is None:
        return [text]
    values = text_items(context.evaluate(parse(Source(field[1], "<formula>"))[0], formula.env))
    endings = _filled(context, text[field.end() :], formula)
    return [text[: field.start()] + value + ending for value in values for ending in endings]


def _terms_in(value: Value, prefix: str = "") -> list[Node]:
    if is_formula(value):
        return [Formula.from_value(value).right]
    texts = [prefix + text for text in text_items(as_vector(value)) if text]
    return [node for text in texts for node in parse(Source(text, "<formula>"))]


def _terms_of(value: Value) -> Node:
    return sum_of(_terms_in(value) or [Constant(1.0)])


def _some(names: list[str], node: Node) -> list[Node]:
    if not names:
        raise RxError(f"no column matches {deparse(node)}", node.span)
    return [*map(Name, names)]


def _is_listed(node: Node) -> bool:
    return isinstance(node, Call) and len(node.args) > 1 and node.operands[-2] is EMPTY
