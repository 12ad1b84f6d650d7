"""`xyplot`: read a formula into points, groups and slices, to be drawn when it is printed."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from formula_repl.errors import RxError
from formula_repl.plotting.base.trellis import Axis
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.syntax.deparse import label
from formula_repl.syntax.nodes import Call, Node
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import NULL, Ints, Value, Vector
from formula_repl.values.environment import Function, Promise
from formula_repl.values.extract import elements_at
from formula_repl.values.factor import Factor
from formula_repl.values.language import Formula
from formula_repl.values.record import Record


@dataclass(frozen=True)
class Trellis:
    description: ClassVar[str] = "made by xyplot()"
    x: Axis
    y: Axis
    titles: dict[str, str]
    # The row of the data that each point comes from.
    rows: Ints
    groups: Factor | None
    conditions: list[Factor]
    panel: Function | None
    arguments: Dots

    def to_value(self) -> Record:
        return Record(self, self.titles, ["trellis"])


@builtin("xyplot")
def xyplot(
    context: Context,
    x: Formula,
    data: Value | None = None,
    *,
    dots: Dots,
    groups: Promise | None = None,
    subset: Promise | None = None,
    panel: Function | None = None,
) -> Trellis:
    """Plot y ~ x, or y ~ x | a * b with a panel for each level. groups are told apart by colour.

    type takes any of "p", "l", "b", "r" for a regression line, "a" for averages, "smooth" and
    "g" for a grid. auto.key, layout, as.table and scales are as in lattice.

    > xyplot(mpg ~ wt | factor(cyl), mtcars, groups = am, type = c("p", "r"), auto.key = TRUE)
    """
    if x.response is None:
        raise RxError("xyplot() needs a formula such as y ~ x | group")
    across, *bars = _parts(x.right, "|")
    scope = data_mask(data, x.env)
    along = as_vector(context.evaluate(across, scope))

    def column(node: Node) -> Vector:
        vector = as_vector(context.evaluate(node, scope))
        if len(vector) != len(along) or vector.kind == "list":
            raise RxError(f"'{label(node)}' must have a value for each of '{label(across)}'")
        return vector

    rows = np.arange(len(along))
    if subset is not None:
        chosen = context.evaluate(subset.node, data_mask(data, subset.env))
        numbers = as_floats(as_vector(context.call("[", rows + 1, chosen)))
        rows = numbers[~np.isnan(numbers)].astype(int) - 1
    responses = _parts(x.response, "+")
    repeated = np.tile(rows, len(responses))
    grouping = None
    if groups is not None and context.evaluate(groups.node, scope) is not NULL:
        grouping = _factor(context, column(groups.node), repeated)
    conditions = [
        _factor(context, column(node), repeated) for bar in bars for node in _parts(bar, "*", "+")
    ]
    heights = [elements_at(column(node), rows) for node in responses]
    if len(responses) > 1:
        # Several responses are the groups, or else have a panel each.
        which = Factor(np.repeat(np.arange(len(heights)), len(rows)), list(map(label, responses)))
        grouping, conditions = (grouping, [*conditions, which]) if grouping else (which, conditions)
    up = heights[0] if len(heights) == 1 else as_vector(context.call("c", *heights))
    titles = {"xlab": label(across), "ylab": label(x.response)}
    axes = Axis.of(elements_at(along, repeated)), Axis.of(up)
    return Trellis(*axes, titles, repeated, grouping, conditions, panel, dots)


def _parts(node: Node, *operators: str) -> list[Node]:
    if isinstance(node, Call) and node.head in operators and len(node.operands) == 2:
        return [part for operand in node.operands for part in _parts(operand, *operators)]
    return [node]


def _factor(context: Context, vector: Vector, rows: Ints) -> Factor:
    """With only the levels that these rows use."""
    return Factor.from_value(context.call("factor", elements_at(vector, rows)))
