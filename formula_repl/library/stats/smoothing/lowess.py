"""The scatter plot smoother."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.graphics.coordinates import coordinates
from formula_repl.numerics.smoothing.lowess import lowess
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Floats, Value


@builtin("lowess", runs_first=("y",))
def lowess_(
    context: Context,
    x: Value,
    y: Value | None = None,
    f: float = 2 / 3,
    iter: int = 3,
    delta: float | None = None,
) -> dict[str, Floats]:
    """A smooth through points, from a line fitted to the nearest share f of them.

    Each of the iter further passes gives outliers less weight.

    > lowess(1:5, c(2, 4, 5, 9, 10), f = 1, iter = 0)$x
    [1] 1 2 3 4 5
    """
    points = coordinates(context, x, y)
    if not len(points.x):
        raise RxError("lowess() needs at least one point")
    if not (np.isfinite(points.x).all() and np.isfinite(points.y).all()):
        hint = "Leave out the incomplete rows first, as with na.omit(data.frame(x, y))."
        raise RxError("lowess() cannot smooth missing or infinite values", hint=hint)
    if f <= 0 or iter < 0 or (delta or 0) < 0:
        raise RxError("'f' must be positive, and 'iter' and 'delta' must not be negative")
    return dict(zip("xy", lowess(points.x, points.y, f, iter, delta), strict=True))
