"""ggplot2's ways to choose the breaks for `cut`."""

import math
from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.sums import quantiles
from formula_repl.runtime.builtins.converters import Dots, Doubles
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Floats, Value
from formula_repl.values.limits import require_memory


def _cut(context: Context, x: Floats, breaks: Floats, dots: Dots, *, right: bool = True) -> Value:
    side = [] if right else [("right", False)]
    return context.call_with(
        "cut", [(None, x), (None, breaks), ("include.lowest", True), *side, *dots]
    )


def _known(x: Floats) -> Floats:
    if not len(known := x[np.isfinite(x)]):
        raise RxError("there are no finite numbers to cut")
    return known


def _shares(n: int) -> Floats:
    if n < 1:
        raise RxError("`n` must be at least 1")
    require_memory(n * 16)
    return np.linspace(0, 1, n + 1)


def _multiples(known: Floats, width: float, boundary: float = 0) -> Floats:
    if not 0 < width < math.inf or not math.isfinite(boundary):
        raise RxError("the width must be a positive number")
    require_memory(np.ptp(known) / width * 16)
    first = math.floor((known.min() - boundary) / width)
    last = max(math.ceil((known.max() - boundary) / width), first + 1)
    return boundary + width * np.arange(first, last + 1.0)


@builtin("ggplot2::cut_number")
def cut_number(context: Context, x: Doubles, n: int, dots: Dots) -> Value:
    """Cut numbers into n groups of about equal size.

    > levels(cut_number(1:9, 2))
    [1] "[1,5]" "(5,9]"
    """
    breaks = quantiles(_known(x), _shares(n))
    if not np.diff(breaks).all():
        raise RxError(f"there are too few different values for {n} groups")
    return _cut(context, x, breaks, dots)


@builtin("ggplot2::cut_interval")
def cut_interval(
    context: Context, x: Doubles, n: int | None = None, length: float | None = None, *, dots: Dots
) -> Value:
    """Cut numbers into n intervals of equal length, or into intervals of a given length.

    > levels(cut_interval(c(0, 1, 10), 2))
    [1] "[0,5]"  "(5,10]"
    """
    known = _known(x)
    if n is not None and length is None:
        return _cut(context, x, quantiles(np.array([known.min(), known.max()]), _shares(n)), dots)
    if n is not None or length is None:
        raise RxError("give `n` or `length`, but not both")
    return _cut(context, x, _multiples(known, length), dots)


@builtin("ggplot2::cut_width")
def cut_width(
    context: Context,
    x: Doubles,
    width: float,
    center: float | None = None,
    boundary: float | None = None,
    closed: Literal["right", "left"] = "right",
    *,
    dots: Dots,
) -> Value:
    """Cut numbers into intervals of one width, centred on its multiples unless told otherwise.

    > levels(cut_width(c(1, 9), 5, boundary = 0))
    [1] "[0,5]"  "(5,10]"
    """
    if center is not None and boundary is not None:
        raise RxError("give `center` or `boundary`, but not both")
    edge = (center or 0) - width / 2 if boundary is None else boundary
    return _cut(context, x, _multiples(_known(x), width, edge), dots, right=closed == "right")
