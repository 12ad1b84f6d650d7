"""Fits to a design matrix that the user has built."""

from functools import cache, partial
from typing import cast

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.arguments.matrices import FiniteMatrix, shaped_like
from formula_repl.library.base.matrices.qr import Decomposition, qr_coef
from formula_repl.runtime.builtins.converters import Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Name
from formula_repl.syntax.parser import parse
from formula_repl.values.arithmetic import binary
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import NULL, Floats, Value, Vector, doubles, strings
from formula_repl.values.environment import Environment
from formula_repl.values.extract import member
from formula_repl.values.language import Formula
from formula_repl.values.matrix import Matrix
from formula_repl.values.record import LazyList, Part

_GLM_PARTS = """coefficients residuals fitted.values effects R rank qr family linear.predictors
    deviance aic null.deviance iter weights prior.weights df.residual df.null y converged
    boundary""".split()
_BY_ROW = frozenset("residuals fitted.values linear.predictors weights prior.weights y".split())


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


@builtin("glm.fit")
def glm_fit(
    context: Context,
    x: FiniteMatrix,
    y: Vector,
    weights: Value = NULL,
    start: Value = NULL,
    etastart: Value = NULL,
    mustart: Value = NULL,
    offset: Value = NULL,
    family: Value = NULL,
    control: Value = NULL,
    intercept: bool = True,
) -> Vector:
    """Fit a `glm` to the columns of x. `intercept` says only whether the null model has one.

    > glm.fit(cbind(1, mtcars$wt), mtcars$am, family = binomial())$coefficients
    [1] 12.04037 -4.02397
    """
    env = Environment(context.evaluator.library, {"x": x.to_value().without("dimnames"), "y": y})
    shared = {"family": family, "weights": weights, "control": control}

    def fitted_to(terms: str, **options: Value) -> Value:
        formula = Formula(Name("y"), parse(terms)[0], env)
        given = {name: value for name, value in (shared | options).items() if value is not NULL}
        return context.call("glm", formula, **given, **{"na.action": "na.fail"})

    fit = fitted_to("0 + x", start=start, etastart=etastart, mustart=mustart, offset=offset)
    null = cache(lambda: fitted_to("1") if intercept else fit)

    def part(name: str) -> Value:
        found = member(null() if "null" in name else fit, name)
        if name == "coefficients":
            return as_vector(found).with_names(x.columns)
        return as_vector(found).with_names(y.name_vector) if name in _BY_ROW else found

    return LazyList({name: partial(part, name) for name in _GLM_PARTS})
