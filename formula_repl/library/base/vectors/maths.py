"""Mathematical functions of each element."""

from collections.abc import Callable

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.vectors.sequences import whole_if_possible
from formula_repl.numerics.arrays import has_nan
from formula_repl.numerics.pretty import pretty
from formula_repl.numerics.rounding import clearly_rounded, round_to, significant, zap_small
from formula_repl.runtime.builtins.converters import Dots, Doubles, Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import QuickRoute
from formula_repl.values.arithmetic import arithmetic, map_numbers
from formula_repl.values.coerce import as_kind, as_vector
from formula_repl.values.combine import recycle
from formula_repl.values.core import Floats, Value, Vector, doubles, masked
from formula_repl.values.frame import Frame
from formula_repl.values.held import BARE_KINDS, Held, bare, is_doubles, is_numbers, is_whole
from formula_repl.values.limits import require_memory

_ELEMENTWISE: dict[str, Callable[[Floats], Floats]] = {
    "sqrt": np.sqrt,
    "exp": np.exp,
    "expm1": np.expm1,
    "log10": np.log10,
    "log2": np.log2,
    "log1p": np.log1p,
    "floor": np.floor,
    "ceiling": np.ceil,
    "trunc": np.trunc,
    "sign": np.sign,
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{
        "a" + name: getattr(np, "arc" + name)
        for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")
    },
}


def quick_elementwise(function: Callable[[Held], Held]) -> QuickRoute:
    """It calls numpy even for one number, since `math` can differ from it in the last bit."""

    def route(x: Held) -> Held | None:
        if type(x) is float or type(x) is int:
            result = float(function(float(x)))
            return result if result == result else None
        if not is_numbers(x):
            return None
        results = function(x.data if x.kind == "double" else x.data.astype(float))
        return None if has_nan(results) else bare(Vector("double", results, None, x.attrs))

    return route


_QUICK = {name: quick_elementwise(function) for name, function in _ELEMENTWISE.items()}


@builtin("sqrt", "exp", "expm1", "log10", "log2", "log1p", group="Math", quick=_QUICK)
def power_function(context: Context, x: Numbers) -> Vector:
    """Roots, exponentials and logarithms. log1p(x) is log(1 + x), accurate near zero.

    > sqrt(c(4, 9))
    [1] 2 3
    """
    return map_numbers(_ELEMENTWISE[context.name], x)


@builtin("floor", "ceiling", "trunc", "sign", group="Math", quick=_QUICK)
def whole_part(context: Context, x: Numbers) -> Vector:
    """Round down, up or towards zero; or give the sign as -1, 0 or 1.

    > floor(c(-1.5, 1.5))
    [1] -2  1
    """
    return map_numbers(_ELEMENTWISE[context.name], x)


@builtin(
    "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh",
    group="Math", quick=_QUICK,
)  # fmt: skip
def trigonometric(context: Context, x: Numbers) -> Vector:
    """Trigonometric and hyperbolic functions, in radians.

    > cos(pi)
    [1] -1
    """
    return map_numbers(_ELEMENTWISE[context.name], x)


@builtin("log", group="Math", quick=quick_elementwise(np.log))
def log(x: Numbers, base: Numbers | None = None) -> Vector:
    """The logarithm, natural unless a base is given.

    > log(1000, base = 10)
    [1] 3
    """
    if base is None:
        return map_numbers(np.log, x)
    if base.items() in ([2], [10]):
        return map_numbers(np.log2 if base.items() == [2] else np.log10, x)
    return arithmetic("/", map_numbers(np.log, x), map_numbers(np.log, base))


def _quick_abs(x: Held) -> Held | None:
    if type(x) in BARE_KINDS:
        return abs(x)
    return bare(Vector(x.kind, np.abs(x.data), None, x.attrs)) if is_numbers(x) else None


@builtin("abs", group="Math", quick=_quick_abs)
def abs_(x: Numbers) -> Vector:
    """The size, without the sign.

    > abs(-2:1)
    [1] 2 1 0 1
    """
    x = as_kind(x, "integer") if x.kind == "logical" else x
    return Vector(x.kind, np.abs(x.data), x.na, x.attrs)


def _quick_round(x: Held, digits: Held = 0) -> Held | None:
    if not is_whole(digits):
        return None
    if is_doubles(x):
        return Vector("double", round_to(x.data, digits), None, x.attrs)
    return clearly_rounded(x, int(digits)) if type(x) is float else None


@builtin("round", group="Math", quick=_quick_round)
def round_(x: Numbers, digits: Doubles | None = None) -> Vector:
    """Round to some decimals. An exact half goes to the even neighbour.

    > round(c(0.5, 1.5, 2.567), c(0, 0, 2))
    [1] 0.00 2.00 2.57
    """
    return _rounded(round_to, x, np.zeros(1) if digits is None else digits)


@builtin("signif", group="Math")
def signif(x: Numbers, digits: Doubles | None = None) -> Vector:
    """Round to some significant figures, six by default.

    > signif(123456, 2)
    [1] 120000
    """
    return _rounded(significant, x, np.full(1, 6.0) if digits is None else digits)


@builtin("zapsmall")
def zapsmall(context: Context, x: Numbers, digits: int | None = None) -> Vector:
    """Round away what is tiny beside the largest value.

    > zapsmall(c(1, 1e-17))
    [1] 1 0
    """
    kept = context.style.digits if digits is None else digits
    return map_numbers(lambda numbers: zap_small(numbers, kept), x) if x.kind == "double" else x


@builtin("pretty", "pretty.default", generic=True)
def pretty_(
    x: Doubles,
    n: int = 5,
    min_n: int | None = None,
    *,
    high_u_bias: float = 1.5,
    u5_bias: float | None = None,
) -> Vector:
    """About n + 1 round, equally spaced numbers that cover the range of x.

    > pretty(c(3, 97))
    [1]   0  20  40  60  80 100
    """
    if n < 0 or not 0 <= (min_n or 0) <= n or high_u_bias < 0:
        raise RxError("'n' and 'high.u.bias' cannot be negative, nor 'min.n' more than 'n'")
    require_memory(n)
    finite = x[np.isfinite(x)]
    if not len(finite):
        return doubles(())
    breaks = pretty(float(finite.min()), float(finite.max()), n, min_n, high_u_bias, u5_bias)
    # R's are integers unless one is zero, which decides between 100000 and 1e+05.
    return whole_if_possible(breaks) if breaks.all() else doubles(breaks)


@builtin("Math.data.frame")
def frame_maths(context: Context, x: Frame, dots: Dots) -> Value:
    """Apply a mathematical function to every column."""
    if others := [name for name, column in x.items() if not column.is_numeric]:
        raise RxError(f"non-numeric-alike variable(s) in data frame: {', '.join(others)}")
    results = (context.call_with(context.generic, [(None, column), *dots]) for column in x.columns)
    return x.with_columns(x.names, map(as_vector, results)).to_value()


def _rounded(rule: Callable[[Floats, Floats], Floats], x: Vector, digits: Floats) -> Vector:
    if not len(digits):
        raise RxError("'digits' is empty")
    x = recycle(x, max(len(x), len(digits))) if len(x) else x
    digits = digits if len(digits) == 1 else np.resize(digits, len(x))
    found = map_numbers(lambda numbers: rule(numbers, np.nan_to_num(digits)), x)
    unknown = np.isnan(digits)
    return (
        masked("double", found.data, found.missing() | unknown, x.attrs) if unknown.any() else found
    )
