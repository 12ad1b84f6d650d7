"""Least squares on a design matrix that the user has built."""

from formula_repl.library.arguments.matrices import FiniteMatrix
from formula_repl.library.base.matrices.qr import Decomposition, qr, qr_coef
from formula_repl.runtime.builtins.converters import Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import strings
from formula_repl.values.record import Wrappable


@builtin("lm.fit")
def lm_fit(context: Context, x: FiniteMatrix, y: Numbers, *, tol: float = 1e-7) -> Wrappable:
    """Regress y on the columns of x, adding no intercept.

    > lm.fit(cbind(1, cars$speed), cars$dist)$coefficients
            x1         x2
    -17.579095   3.932409
    """
    nrow, ncol = x.numbers.shape
    names = x.columns or strings(f"x{place + 1}" for place in range(ncol))
    factored = qr(x._replace(columns=names), tol)
    parts = Decomposition.from_value(factored)
    residuals = context.call("qr.resid", factored, y).with_attrs(y.attrs)
    return {
        "coefficients": qr_coef(parts, y),
        "residuals": residuals,
        "effects": context.call("qr.qty", factored, y),
        "rank": parts.factors.rank,
        "fitted.values": context.call("-", y, residuals),
        "assign": context.value_of("x").attrs.get("assign"),
        "qr": factored,
        "df.residual": nrow - parts.factors.rank,
    }
