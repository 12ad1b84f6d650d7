"""Centring and scaling the columns of a matrix."""

from collections.abc import Callable

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.sums import mean, total
from formula_repl.runtime.builtins.converters import Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import TRUE, Floats, Value, Vector, doubles
from formula_repl.values.frame import is_frame
from formula_repl.values.matrix import Matrix, matrix


@builtin(
    "scale",
    "scale.default",
    generic=True,
    remembers={"center": "scaled:center", "scale": "scaled:scale"},
)
def scale(context: Context, x: Value, center: Numbers = TRUE, scale: Numbers = TRUE) -> Vector:
    """Subtract each column's mean and divide by its standard deviation, or by given numbers.

    > scale(c(1, 2, 3))[, 1]
    [1] -1  0  1
    """
    source = as_vector(context.call("as.matrix", x) if is_frame(x) else x)
    if not source.is_numeric:
        raise RxError("'x' must be numeric")
    numbers, rows, columns = Matrix.from_value(source)
    used: dict[str, Value] = {}
    if (centres := _amounts(center, "center", numbers, mean)) is not None:
        numbers = numbers - centres
        used["scaled:center"] = doubles(
            centres, center.name_vector if center.kind != "logical" else columns
        )
    if (spreads := _amounts(scale, "scale", numbers, _root_mean_square)) is not None:
        numbers = numbers / spreads
        used["scaled:scale"] = doubles(
            spreads, scale.name_vector if scale.kind != "logical" else columns
        )
    kept = source.only("dimnames", "class") if len(source.dim or ()) == 2 else {}
    result = matrix(numbers, rows, columns, nan_is_na=False)
    return Vector("double", result.data, source.na, {**result.attrs, **kept, **used})


def _amounts(
    given: Vector, name: str, numbers: Floats, measure: Callable[[Floats], float]
) -> Floats | None:
    if given.kind == "logical" and len(given) == 1:
        return np.array([measure(c[~np.isnan(c)]) for c in numbers.T]) if given.data[0] else None
    if len(given) != numbers.shape[1]:
        raise RxError(f"length of '{name}' must equal the number of columns of 'x'")
    return as_floats(given)


def _root_mean_square(x: Floats) -> float:
    return float(np.sqrt(total(x**2) / max(1, len(x) - 1)))
