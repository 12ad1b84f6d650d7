"""Recoding by rules written as text."""

import re

import numpy as np

from formula_repl.errors import RxError, Source
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Call, Name, Node
from formula_repl.syntax.parser import parse
from formula_repl.values.coerce import as_floats, as_text, as_vector, parse_number, text_items
from formula_repl.values.core import Mask, Value, Vector, logicals

# Quoted text, which is kept, or the word `else`, which R's grammar reserves.
_TEXT_OR_ELSE = re.compile(r"""('[^']*'|"[^"]*")|\belse\b""")


@builtin("Recode", "recode")
def recode(
    context: Context,
    var: Vector,
    recodes: str,
    as_factor: bool | None = None,
    as_numeric: bool = True,
    levels: Vector | None = None,
) -> Value:
    """Replace values by rules such as `"lo:2 = 'few'; c(3, 4) = 'some'; else = NA"`.

    The first rule that fits is used, and a value that none fits is kept.

    > Recode(1:5, "lo:2 = 0; c(3, 4) = 1")
    [1] 0 0 1 1 5
    """
    old = as_text(var).bare() if var.inherits("factor") else var
    result: Value = old
    for rule in reversed(_rules(recodes)):
        chosen = _matches(context, old, rule.operands[0])
        result = context.call(
            "[<-", result, logicals(chosen), value=context.evaluate(rule.operands[1])
        )
    if var.inherits("factor") if as_factor is None else as_factor:
        return context.call("factor", result, **({} if levels is None else {"levels": levels}))
    if as_numeric and (text := as_vector(result)).kind == "character":
        known = text.take(np.flatnonzero(~text.missing()))
        if all(parse_number(item) is not None for item in set(text_items(known))):
            return context.call("as.numeric", result)
    return result


def _rules(text: str) -> list[Call]:
    code = _TEXT_OR_ELSE.sub(lambda found: found[1] or "`else`", " ".join(text.splitlines()))
    statements = parse(Source(code, "<recodes>"))
    rules = [node for node in statements if isinstance(node, Call) and node.head == "="]
    if len(rules) < len(statements):
        raise RxError("each rule must be like old = new, with semicolons between the rules")
    return rules


def _matches(context: Context, x: Vector, pattern: Node) -> Mask:
    if isinstance(pattern, Name) and pattern.name == "else":
        return np.ones(len(x), dtype=bool)
    if isinstance(pattern, Call) and pattern.head == ":":
        inside = ~x.missing()
        for end, open_end, relation in zip(
            pattern.operands, ("lo", "hi"), (">=", "<="), strict=False
        ):
            if not (isinstance(end, Name) and end.name == open_end):
                inside &= _holds(context, relation, x, end)
        return inside
    return _holds(context, "%in%", x, pattern)


def _holds(context: Context, relation: str, x: Vector, other: Node) -> Mask:
    flags = as_floats(as_vector(context.call(relation, x, context.evaluate(other))))
    if len(flags) != len(x):
        raise RxError("each end of a range must be one value")
    return np.asarray(flags == 1)
