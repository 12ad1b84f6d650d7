"""The scale that a mean is estimated on, and the way back to the response's own."""

import math
from dataclasses import dataclass, replace

from formula_repl.digits import format_number
from formula_repl.models.inference.effects.quantities import Quantities
from formula_repl.models.protocol import HasLinearPredictor, Model
from formula_repl.numerics.solver.links import LINKS
from formula_repl.syntax.nodes import Call, Constant, Name, Node, function_name
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats


@dataclass(frozen=True)
class Scale:
    """A response is `link`'s inverse of `factor` times an estimate, plus `shift`."""

    name: str
    link: str
    factor: float = 1.0
    shift: float = 0.0

    def responses(self, estimates: Floats) -> Floats:
        link = LINKS[self.link]
        # A limit below zero on a root's scale is zero, not the square of a negative number.
        within = (estimates * self.factor).clip(link.eta_above, None)
        return link.inverse(within) + self.shift

    def undone(self, found: Quantities) -> Quantities:
        slopes = LINKS[self.link].slope(found.values * self.factor) * self.factor
        return found.through(self.responses(found.values), slopes)

    def applied(self, found: Quantities) -> Quantities:
        link = LINKS[self.link]
        eta = link.apply(found.values - self.shift)
        return found.through(eta / self.factor, 1 / (link.slope(eta) * self.factor))

    @property
    def of_differences(self) -> "tuple[Scale, str] | None":
        """A difference of logs is a log too: its scale, and what it is the log of."""
        if self.link == "logit":
            return Scale("log odds ratio", "log"), "odds.ratio"
        return (self, "ratio") if self.link == "log" and not self.shift else None


SCALES = {name: Scale(name, name) for name in LINKS if name != "identity"} | {
    "log10": Scale("log10", "log", math.log(10)),
    "log2": Scale("log2", "log", math.log(2)),
    "log1p": Scale("log1p", "log", shift=-1),
    "qlogis": Scale("logit", "logit"),
}


def scale_of(fit: Model) -> Scale | None:
    """That of the link, or else of a known function round the response."""
    if isinstance(fit, HasLinearPredictor) and fit.link.name != "identity":
        return SCALES[fit.link.name]
    return response_scale(fit)


def response_scale(fit: Model) -> Scale | None:
    node = fit.formula.response
    if not isinstance(node, Call) or not node.args:
        return None
    function, (inner, *others) = function_name(node), node.operands
    if function == "*" and (multiple := _number(inner)) and (own := _undoing(others[0])):
        name = f"{format_number(multiple)}*{own.name}"
        return replace(own, name=name, factor=own.factor / multiple)
    if function == "scale" and isinstance(inner, Name) and not others:
        numbers = fit.frame.source.columns[next(iter(fit.frame.columns))]
        centre, spread = (numbers.attr(f"scaled:{part}") for part in ("center", "scale"))
        if centre and spread:
            mean, size = float(as_floats(centre)[0]), float(as_floats(spread)[0])
            name = f"scale({format_number(mean, 3)}, {format_number(size, 3)})"
            return Scale(name, "identity", size, mean)
    return _undoing(node)


def _undoing(node: Node) -> Scale | None:
    """That of a known function, perhaps of the response plus a constant."""
    if not isinstance(node, Call) or not node.args:
        return None
    function, (inner, *others) = function_name(node), node.operands
    own = SCALES.get(function)
    if function == "log" and others and (base := _number(others[0])) and base > 1:
        own = Scale(f"log (base {format_number(base)})", "log", math.log(base))
    elif others or own is None:
        return None
    parts = inner.operands if isinstance(inner, Call) and inner.head == "+" else []
    if added := next(filter(None, map(_number, parts)), None):
        name = f"{own.name}(mu + {format_number(added, 3)})"
        return Scale(name, own.link, own.factor, own.shift - added)
    return own


def _number(node: Node) -> float | None:
    value = node.value if isinstance(node, Constant) else None
    return float(value) if isinstance(value, int | float) else None
