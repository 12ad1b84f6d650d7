"""The value that every classical test returns, and the choices that all of them share."""

import math
from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.distributions.law import Law
from formula_repl.values.core import (
    Floats,
    Value,
    Vector,
    doubles,
    integers,
    list_of,
    object_array,
    scalar,
)
from formula_repl.values.record import Wrappable, wrap

Alternative: TypeAlias = Literal["two.sided", "less", "greater"]


def htest(**parts: Wrappable) -> Vector:
    """A list of class "htest", with its parts in the order given.

        htest(statistic={"BP": 3.2}, parameter={"df": 1}, p_value=0.07,
              method="Breusch-Pagan test", data_name="fit")

    `p_value` becomes `p.value`, and a dict becomes named numbers. The other parts that
    get printed are `alternative`, `null_value`, `conf_int` and `estimate`.
    """
    names = [name.replace("_", ".") for name in parts]
    return list_of(map(_part, parts.values()), names).with_class("htest")


def _part(part: Wrappable) -> Value:
    if not isinstance(part, Mapping):
        return wrap(part)
    items = list(part.values())
    if all(type(item) is float for item in items) and items:
        names = Vector("character", object_array(list(part)))
        return Vector("double", np.array(items), None, {"names": names})
    build = integers if all(isinstance(item, int | None) for item in items) else doubles
    return build(items, part.keys())


class Question(NamedTuple):
    """What a test is asked: of which data, in which direction, and how surely."""

    data_name: str
    alternative: Alternative = "two.sided"
    level: float = 0.95

    @property
    def tail_share(self) -> float:
        """The chance left beyond each finite end of the confidence interval."""
        if not 0 <= self.level <= 1:
            raise RxError("'conf.level' must be a single number between 0 and 1")
        return (1 - self.level) / (2 if self.alternative == "two.sided" else 1)

    def p_value(self, below: float, above: float) -> float:
        """From the chances of a statistic at most, and at least, as large as the one seen."""
        if self.alternative == "two.sided":
            return float(np.minimum(1, 2 * min(below, above)))
        return float(below if self.alternative == "less" else above)

    def p_value_under(self, law: Law, statistic: float, *parameters: float) -> float:
        below = law.at(statistic, *parameters)
        return self.p_value(below, law.at(statistic, *parameters, lower=False))

    def interval(
        self, low: float, high: float, widest: tuple[float, float] = (-math.inf, math.inf)
    ) -> Vector:
        """A confidence interval, left open on the side that the alternative points to."""
        low = widest[0] if self.alternative == "less" else low
        high = widest[1] if self.alternative == "greater" else high
        return doubles([low, high]).with_attr("conf.level", scalar(float(self.level)))


def require_observations(name: str, x: Floats, fewest: int = 1) -> None:
    if len(x) < fewest:
        raise RxError(f"not enough '{name}' observations")
