"""Numbers as axis labels, and see-through colours."""

import math

import numpy as np

from formula_repl.errors import RxError
from formula_repl.plotting.colours import channels_of, from_channels
from formula_repl.runtime.builtins.converters import Dots, Doubles
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import EMPTY, Arg, Call, Embedded, Lambda, Name
from formula_repl.values.core import Floats, Vector, strings
from formula_repl.values.environment import Closure

# The scale, prefix, suffix and thousands mark of each style.
_STYLES = {
    "comma": (1, "", "", ","),
    "dollar": (1, "$", "", ","),
    "number": (1, "", "", ""),
    "percent": (100, "", "%", " "),
}
_LARGEST_WITH_CENTS = 100_000


@builtin("comma", "dollar", "number", "percent")
def styled(
    context: Context,
    x: Doubles,
    accuracy: float | None = None,
    *,
    scale: float | None = None,
    prefix: str | None = None,
    suffix: str | None = None,
    big_mark: str | None = None,
) -> Vector:
    """Numbers as text, rounded to accuracy: by default, just enough to tell them apart.

    > scales::percent(c(0.025, 0.05, 0.075))
    [1] "2.5%" "5.0%" "7.5%"
    """
    usual_scale, *usual = _STYLES[context.name]
    marks = zip((prefix, suffix, big_mark), usual, strict=True)
    before, after, thousands = (fallback if mark is None else mark for mark, fallback in marks)
    x = x * (usual_scale if scale is None else scale)
    if accuracy is None:
        accuracy = (_money_step if context.name == "dollar" else _step)(x[np.isfinite(x)])
    if not 1e-20 < accuracy < math.inf:
        raise RxError("'accuracy' must be a positive number")
    decimals = max(0, -math.floor(math.log10(accuracy)))

    def spell(number: float) -> str:
        digits = f"{abs(number):,.{decimals}f}".replace(",", thousands)
        return f"{'-' * (number < 0)}{before}{digits}{after}"

    rounded = (np.round(x / accuracy) * accuracy).tolist()
    return strings(spell(number) if math.isfinite(number) else None for number in rounded)


@builtin("pvalue", snake_case=True)
def pvalue(x: Doubles, accuracy: float = 0.001, *, add_p: bool = False) -> Vector:
    """P-values as text, with a bound for those too near 0 or 1 to show.

    > scales::pvalue(c(0.00001, 0.0234))
    [1] "<0.001" "0.023"
    """
    if not 0 < accuracy < 1:
        raise RxError("'accuracy' must be between 0 and 1")
    decimals = -math.floor(math.log10(accuracy))

    def spell(p: float) -> str:
        shown = min(max(p, accuracy), 1 - accuracy)
        sign = "<" if p < shown else ">" if p > shown else "=" if add_p else ""
        return f"{'p' if add_p else ''}{sign}{round(shown / accuracy) * accuracy:.{decimals}f}"

    return strings(None if math.isnan(p) else spell(p) for p in x.tolist())


@builtin(
    "label_comma", "label_dollar", "label_number", "label_percent",
    "comma_format", "dollar_format", "number_format", "percent_format",
)  # fmt: skip
def labeller(context: Context, dots: Dots) -> Closure:
    """A function that writes numbers in one style, for the labels of a scale.

    > scales::label_dollar(suffix = "k")(c(5, 1200))
    [1] "$5k"     "$1,200k"
    """
    style = context.name.removeprefix("label_").removesuffix("_format")
    options = (Arg(name, Embedded(value)) for name, value in dots)
    body = Call(Name(style), (Arg(None, Name("x")), *options))
    return Closure(Lambda((Arg("x", EMPTY),), body), context.evaluator.library)


@builtin("alpha")
def alpha(colour: Vector, alpha: Doubles) -> list[str]:
    """Colours with another opacity, from 0 to 1.

    > scales::alpha("red", 0.5)
    [1] "#FF000080"
    """
    count = max(len(colour), len(alpha)) if len(colour) and len(alpha) else 0
    channels, opacity = np.resize(channels_of(colour), (count, 4)), np.resize(alpha, count)
    channels[:, 3] = np.where(np.isnan(opacity), channels[:, 3], opacity.clip(0, 1))
    return from_channels(channels)


def _step(x: Floats) -> float:
    gaps = np.diff(np.unique(x))
    if not len(gaps) or gaps.min() < 1e-8:
        return 1
    step = 10.0 ** (math.floor(math.log10(gaps.min())) - 1)
    return min(1, step * 10 if (np.round(x / step) % 10 == 0).all() else step)


def _money_step(x: Floats) -> float:
    return 0.01 if (x % 1).any() and np.abs(x).max() < _LARGEST_WITH_CENTS else 1
