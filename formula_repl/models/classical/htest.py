"""The value that every classical test returns, and the choices that all of them share."""

import math
from functools import cache
from typing import Literal, NamedTuple, TypeAlias

from formula_repl.errors import RxError
from formula_repl.numerics.distributions.law import Law
from formula_repl.values.core import Floats, Value, Vector, doubles, integers, scalar
from formula_repl.values.record import LazyList, Part, Wrappable, wrap

Alternative: TypeAlias = Literal["two.sided", "less", "greater"]


def htest(**parts: Part) -> Vector:
    """A list of class "htest", with its parts in the order given.

        htest(statistic={"BP": 3.2}, parameter={"df": 1}, p_value=0.07,
              method="Breusch-Pagan test", data_name="fit")

    `p_value` becomes `p.value`, and a dict becomes named numbers. The other parts that
    get printed are `alternative`, `null_value`, `conf_int` and `estimate`. A part that
    is costly, and can neither warn nor fail, may be a function: a simulation reads only one.
    """
    return _Test(dict(zip(_dotted(*parts), parts.values(), strict=True)), ["htest"])


@cache
def _dotted(*names: str) -> list[str]:
    return [name.replace("_", ".") for name in names]


class _Test(LazyList):
    @staticmethod
    def _value_of(thing: Wrappable) -> Value:
        if not isinstance(thing, dict):
            return wrap(thing)
        build = (
            integers if all(isinstance(item, int | None) for item in thing.values()) else doubles
        )
        return build(thing.values(), thing.keys())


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
            return float(min(2 * min(below, above), 1))
        return float(below if self.alternative == "less" else above)

    def p_value_under(self, law: Law, statistic: float, *parameters: float) -> float:
        if self.alternative != "two.sided":
            return law.at(statistic, *parameters, lower=self.alternative == "less")
        below = law.at(statistic, *parameters)
        return (
            2 * below
            if below < 0.5
            else self.p_value(below, law.at(statistic, *parameters, lower=False))
        )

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
