"""modelsummary's `fmt`: decimals, a pattern for `sprintf`, a function, or one of its helpers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from formula_repl.library.arguments.settings import Digits
from formula_repl.printing.tables.grid import decimals
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import text_items
from formula_repl.values.environment import Function
from formula_repl.values.record import Record


@dataclass(frozen=True)
class NumberFormat:
    description: ClassVar[str] = "the result of fmt_decimal() or fmt_significant()"

    digits: int
    counts_figures: bool = False

    def text(self, number: float) -> str:
        if not self.counts_figures or not number or abs(number) == float("inf"):
            return decimals(number, self.digits)
        power = int(f"{number:.{max(self.digits - 1, 0)}e}".partition("e")[2])
        return decimals(number, max(self.digits - 1 - power, 0))

    def to_value(self) -> Record:
        return Record(self, {"digits": self.digits}, ["fmt_factory"])


@builtin("fmt_decimal")
def fmt_decimal(digits: Digits = 3) -> NumberFormat:
    """For `modelsummary`'s `fmt`: so many decimals.

    > modelsummary(lm(dist ~ speed, cars), "data.frame", fmt_decimal(1))[1, 4]
    [1] "-17.6"
    """
    return NumberFormat(digits)


@builtin("fmt_significant")
def fmt_significant(digits: Digits = 3) -> NumberFormat:
    """For `modelsummary`'s `fmt`: at least so many significant figures.

    > modelsummary(lm(dist ~ speed, cars), "data.frame", fmt_significant(2))[4, 4]
    [1] "(0.42)"
    """
    return NumberFormat(digits, counts_figures=True)


def formatter(context: Context, fmt: int | str | NumberFormat | Function) -> Callable[[float], str]:
    if isinstance(fmt, int | NumberFormat):
        return (NumberFormat(fmt) if isinstance(fmt, int) else fmt).text
    if isinstance(fmt, str):
        return lambda number: "".join(text_items(context.call("sprintf", fmt, number)))
    return lambda number: "".join(text_items(context.call(fmt, number)))
