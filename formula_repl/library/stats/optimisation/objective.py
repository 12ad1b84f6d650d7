"""A user's function, as the numerical methods call it."""

import math
import sys

from formula_repl.errors import RxError, warn
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, describe
from formula_repl.values.core import Floats, Scalar, Value, Vector
from formula_repl.values.environment import Function
from formula_repl.values.record import Wrappable

TOLERANCE = sys.float_info.epsilon**0.25
LARGEST = sys.float_info.max


class Objective:
    """An R function, with the further arguments that go to each call of it."""

    def __init__(self, context: Context, function: Function, dots: Dots) -> None:
        self.context = context
        self.value = context.calling(function, dots)

    def number(self, x: Wrappable) -> float:
        value = self.value(x)
        if type(value) is Scalar and type(value.item) is float:
            return value.item
        return float(self._checked(value, 1)[0])

    def numbers(self, x: Wrappable, count: int) -> Floats:
        return self._checked(self.value(x), count)

    def _checked(self, value: Value, count: int) -> Floats:
        is_numbers = isinstance(value, Vector) and value.is_numeric and value.kind != "logical"
        if not is_numbers or len(value) != count:
            wanted = "one number" if count == 1 else f"{count} numbers"
            raise RxError(
                f"invalid function value in '{self.context.name}'",
                hint=f"The function must return {wanted}, not {describe(value)}.",
            )
        return as_floats(as_vector(value))

    def finite(self, x: float, sign: int = 1) -> float:
        if math.isfinite(height := sign * self.number(x)):
            return height
        warn("NA/Inf replaced by maximum positive value")
        return -LARGEST if height < 0 and self.context.name == "uniroot" else LARGEST
