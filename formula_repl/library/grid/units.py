"""Lengths and arrowheads, for ggplot2's themes and layers."""

from formula_repl.plotting.ggplot.spec import Component
from formula_repl.runtime.builtins.converters import Numbers, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.values.core import Value, Vector, strings


@builtin("unit")
def unit(x: Numbers, units: Strings) -> Vector:
    """Lengths in "pt", "mm", "cm", "in" or "lines".

    > p <- ggplot(cars) + theme(panel.spacing = unit(1, "cm"))
    """
    return x.with_attr("units", strings(units)).with_class("unit")


@builtin("arrow")
def arrow(
    angle: Value | None = None,
    length: Value | None = None,
    ends: Value | None = None,
    type: Value | None = None,
) -> Component:
    """An arrowhead for a line or segment of a ggplot.

    > head <- arrow(length = unit(2, "mm"), type = "closed")
    """
    given = {"angle": angle, "length": length, "ends": ends, "type": type}
    return Component("arrow", {name: value for name, value in given.items() if value})
