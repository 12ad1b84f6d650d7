"""The value of inline code, written as knitr writes it."""

import math
from typing import NamedTuple

import numpy as np

from formula_repl.digits import format_number
from formula_repl.numerics.rounding import round_to
from formula_repl.printing.style import Style
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.core import Value, is_list

# The power of ten from which a number is written with one, before `scipen` moves it.
_SCIENTIFIC_FROM = 4


class InlineValue(NamedTuple):
    """One value as it is written in an address or in code, in prose, and in a formula."""

    text: str
    markdown: str
    tex: str

    @classmethod
    def plain(cls, text: str) -> "InlineValue":
        return cls(text, text, text)


def inline_value(context: Context, value: Value) -> InlineValue:
    if is_list(value):
        items = [inline_value(context, item) for item in as_vector(value).data]
    elif value.type_name == "double" and not value.classes:
        items = [_number(number, context.style) for number in as_vector(value).items()]
    else:
        items = [InlineValue.plain(t) for t in text_items(context.call("as.character", value))]
    return InlineValue(*(", ".join(item[form] for item in items) for form in range(3)))


def _number(number: float | None, style: Style) -> InlineValue:
    if number is None or number == 0 or math.isnan(number):
        return InlineValue.plain(format_number(number))
    sign = "-" * (number < 0)
    if math.isinf(number):
        return InlineValue(f"{sign}Inf", f"{sign}∞", rf"{sign}\infty ")
    power = math.floor(math.log10(abs(number)))
    if abs(power) < _SCIENTIFIC_FROM + style.scipen:
        return InlineValue.plain(_rounded(number, style))
    factor = _rounded(float(f"{number:.16e}".partition("e")[0]), style)
    prose, tex = (sign, sign) if factor == f"{sign}1" else (f"{factor} × ", rf"{factor}\times ")
    return InlineValue(f"{factor}e{power}", f"{prose}10^{power}^", f"{tex}10^{{{power}}}")


def _rounded(number: float, style: Style) -> str:
    """Here `digits` counts decimal places."""
    return format_number(float(round_to(np.array([number]), style.digits)[0]), 15, style.scipen)
