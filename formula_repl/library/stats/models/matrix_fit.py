"""Least squares on a design matrix that the user has built."""

from typing import cast

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.arguments.matrices import FiniteMatrix, shaped_like
from formula_repl.library.base.matrices.qr import Decomposition, qr_coef
from formula_repl.runtime.builtins.converters import Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.arithmetic import binary
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats, Vector, doubles, strings
from formula_repl.values.matrix import Matrix
from formula_repl.values.record import LazyList, Part


@builtin("lm.fit")
def lm_fit(context: Context, x: FiniteMatrix, y: Numbers, *, tol: float = 1e-7) -> Vector:
    """Regress y on the columns of x, adding no intercept.

    > lm.fit(cbind(1, cars$speed), cars$dist)$coefficients
            x1         x2
    -17.579095   3.932409
    """
    return LazyList(_parts(context, x, y, tol))


def _parts(context: Context, x: Matrix, y: Vector, tol: float) -> dict[str, Part]:
    nrow, ncol = x.numbers.shape
    names = x.columns or strings([f"x{place + 1}" for place in range(ncol)])
    qr = Decomposition.of(x, tol)
    sides = qr.right_side(y)

    def shaped(numbers: Floats) -> Vector:
        return shaped_like(y, sides._replace(numbers=numbers))

    def residuals() -> Vector:
        return shaped(qr.factors.projected(sides.numbers, residual=True)).with_attrs(y.attrs)

    return {
        "coefficients": qr_coef(qr._replace(columns=names.take(qr.factors.pivot)), y),
        "residuals": residuals,
        "effects": lambda: shaped(qr.factors.times(sides.numbers, transpose=True)),
        "rank": qr.factors.rank,
        "fitted.values": lambda: binary("-", y, residuals()),
        "assign": context.value_of("x").attrs.get("assign"),
        "qr": qr,
        "df.residual": nrow - qr.factors.rank,
    }


@builtin("lm.wfit")
def weighted_lm_fit(
    context: Context, x: FiniteMatrix, y: Numbers, w: Numbers, *, tol: float = 1e-7
) -> Vector:
    """As `lm.fit`, with a weight for each row.

    > lm.wfit(cbind(1, 1:3), c(1, 3, 4), c(1, 1, 2))$df.residual
    [1] 1
    """
    weights = as_floats(w)
    if y.dim or not len(x.numbers) == len(y) == len(weights):
        raise RxError("'y' and 'w' must be vectors with a number for each row of 'x'")
    if not (weights >= 0).all():
        raise RxError("missing or negative weights not allowed")
    used = weights > 0
    roots = np.sqrt(weights[used])
    scaled = x._replace(numbers=x.numbers[used] * roots[:, None], rows=None)
    fit = _parts(context, scaled, doubles(as_floats(y)[used] * roots), tol)
    coefficients = np.nan_to_num(as_floats(cast(Vector, fit["coefficients"])))
    fitted = doubles(x.numbers @ coefficients).with_attrs(y.attrs)
    return LazyList(
        fit | {"residuals": binary("-", y, fitted), "fitted.values": fitted, "weights": w}
    )
