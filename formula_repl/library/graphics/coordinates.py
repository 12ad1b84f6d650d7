"""The many ways to give points: two vectors, one, a list, a matrix, a data frame or a formula."""

from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import label
from formula_repl.syntax.nodes import Embedded
from formula_repl.values.coerce import as_floats, as_vector, describe, text_items
from formula_repl.values.core import NULL, Floats, Value, Vector, scalar
from formula_repl.values.frame import is_frame
from formula_repl.values.language import Formula, is_formula
from formula_repl.values.record import Wrappable
from formula_repl.values.series import Series

_LONGEST_LABEL = 200


class Coordinates(NamedTuple):
    x: Floats
    y: Floats
    xlab: str = ""
    ylab: str = ""
    # Are the x values days since 1970?
    dated: bool = False

    def finite(self) -> "Coordinates":
        kept = np.isfinite(self.x) & np.isfinite(self.y)
        return self._replace(x=self.x[kept], y=self.y[kept])


def written(context: Context, parameter: str) -> str:
    """What the caller wrote for an argument, as the default label of an axis."""
    node = context.code_of(parameter)
    if node is None or isinstance(node, Embedded):
        return parameter
    return label(node)[:_LONGEST_LABEL]


def call_titled(
    context: Context, function: str, subjects: list[Wrappable], dots: Dots, titles: dict[str, str]
) -> Value:
    """Hand over to another drawing function, with default titles for what `...` does not set."""
    missing = [(name, scalar(text)) for name, text in titles.items() if name not in dots.named]
    return context.call_with(function, [*((None, s) for s in subjects), *dots, *missing])


def positions(value: Value) -> Floats:
    """Numbers, a factor's codes, or dates, as places along an axis."""
    return as_floats(as_vector(value))


def coordinates(context: Context, x: Value, y: Value | None) -> Coordinates:
    """The points that a builtin's `x` and `y` arguments stand for."""
    name = written(context, "x")
    if y is not None:
        return _paired(x, y, name, written(context, "y"))
    if is_formula(x) and (formula := Formula.from_value(x)).response is not None:
        sides = formula.right, formula.response
        across, up = (context.evaluate(side, formula.env) for side in sides)
        return _paired(across, up, *map(label, sides))
    if x is not NULL and not isinstance(x, Vector):
        raise RxError(f"cannot take points from {describe(x)}")
    return _from_one(as_vector(x), name)


def _paired(x: Value, y: Value, xlab: str, ylab: str) -> Coordinates:
    across, up = positions(x), positions(y)
    if len(across) != len(up):
        hint = f"There are {len(across)} of {xlab} and {len(up)} of {ylab}."
        raise RxError("'x' and 'y' lengths differ", hint=hint)
    return Coordinates(across, up, xlab, ylab, x.inherits("Date"))


def _from_one(x: Vector, name: str) -> Coordinates:
    if is_frame(x) and len(x) > 1:
        return _paired(x.element(0), x.element(1), *(x.names or ["", ""])[:2])
    if is_frame(x) and len(x) == 1:
        return _from_one(as_vector(x.element(0)), (x.names or [name])[0])
    if x.kind == "list":
        across, up = x.get("x"), x.get("y")
        if across is None or up is None:
            raise RxError("'x' is a list, but does not have components 'x' and 'y'")
        return _paired(across, up, f"{name}$x", f"{name}$y")
    numbers = positions(x)
    if x.inherits("ts"):
        if len(times := Series.from_value(x).times) < len(x):
            raise RxError("draw one series at a time", hint=f"For the first, use {name}[, 1].")
        return Coordinates(times, numbers, "Time", name)
    if x.dim is not None and len(x.dim) == 2 and x.dim[1] > 1:
        columns, names = numbers.reshape(x.dim, order="F"), x.dimnames[1]
        xlab, ylab = text_items(names)[:2] if names else (f"{name}[,1]", f"{name}[,2]")
        return Coordinates(columns[:, 0], columns[:, 1], xlab, ylab)
    return Coordinates(np.arange(1.0, len(numbers) + 1), numbers, "Index", name)
