"""What a family says of itself in plain words, for `explain`."""

import math
from typing import NamedTuple

from formula_repl.formula.frame import ModelFrame
from formula_repl.numerics.solver.links import Link
from formula_repl.syntax.deparse import label
from formula_repl.syntax.nodes import Call, Node, function_name
from formula_repl.values.coerce import text_items

SIGNIFICANCE = 0.05
_LOG_BASES = {"log": math.e, "log2": 2, "log10": 10}


class Meaning(NamedTuple):
    """What a coefficient changes: it adds to `subject`, or with a `ratio` it multiplies it."""

    # Such as "the mean mpg", "the odds that am is 1" or "the hazard".
    subject: str
    # Such as "odds ratio". The multiplier is `base` to the power of the coefficient.
    ratio: str = ""
    base: float = math.e
    # False for odds of one outcome against another among several, which give no probability.
    covers_all_outcomes: bool = True


class Finding(NamedTuple):
    """One check or fact, such as ("Curvature", "found (RESET, p = 0.002)", "Try a logarithm.")."""

    title: str
    verdict: str
    advice: str = ""

    @classmethod
    def of_test(cls, title: str, test: str, p_value: float, advice: str) -> "Finding":
        """`advice` is given only if the test finds something."""
        evidence = f"({test}, {'p < 2e-16' if p_value < 2e-16 else f'p = {p_value:.3g}'})"
        if p_value < SIGNIFICANCE:
            return cls(title, f"found {evidence}", advice)
        return cls(title, f"none detected {evidence}")

    @classmethod
    def untestable(cls, title: str, reason: str) -> "Finding":
        return cls(title, f"none to test for, since {reason}")


def logged(node: Node) -> tuple[Node, float] | None:
    """The x of `log(x)`, and the base."""
    if isinstance(node, Call) and len(node.args) == 1 and function_name(node) in _LOG_BASES:
        return node.operands[0], _LOG_BASES[function_name(node)]
    return None


def meaning_under(link: Link, frame: ModelFrame, response: Node) -> Meaning:
    y = label(response)
    if link.name == "identity":
        if found := logged(response):
            return Meaning(f"the geometric mean of {label(found[0])}", "ratio", found[1])
        return Meaning(f"the mean {y}")
    if link.name == "log":
        is_rate = bool(frame.terms.offsets) or frame.offset is not None
        return (
            Meaning(f"the rate of {y}", "rate ratio")
            if is_rate
            else Meaning(f"the mean {y}", "ratio")
        )
    if link.name == "logit":
        return Meaning(f"the odds {_success(frame, response)}", "odds ratio")
    if link.name in ("probit", "cloglog", "cauchit"):
        return Meaning(f"the {link.name} of the probability {_success(frame, response)}")
    return Meaning(f"the {link.name} of the mean {y}")


def _success(frame: ModelFrame, response: Node) -> str:
    column, y = frame.variables[0], label(response)
    if isinstance(response, Call) and response.head == "cbind":
        return f"of {label(response.operands[0])}"
    if column.inherits("factor"):
        first, *rest = text_items(column.attrs["levels"])
        return f'that {y} is "{rest[0]}"' if len(rest) == 1 else f'that {y} is not "{first}"'
    return f"that {y} is {'TRUE' if column.kind == 'logical' else 1}"
