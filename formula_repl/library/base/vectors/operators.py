"""Arithmetic, comparison and logical operators, and their rules for factors."""

from formula_repl.errors import RxError, warn
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.compiler.operators import quick_operator
from formula_repl.runtime.context import Context
from formula_repl.values.arithmetic import ARITHMETIC, COMPARISONS, binary, logical_not, negate
from formula_repl.values.coerce import as_text, as_vector
from formula_repl.values.core import NULL, Value, Vector, masked, na_vector
from formula_repl.values.factor import Factor

_QUICK = {name: quick_operator(name) for name in ARITHMETIC}


@builtin("+", "-", "*", "/", "^", "%%", "%/%", group="Ops", quick=_QUICK)
def arithmetic(context: Context, e1: Value, e2: Value | None = None) -> Vector:
    """Arithmetic on each element, recycling the shorter side. %% is the remainder.

    > c(7, 9) %% 4 + 2^-1
    [1] 3.5 1.5
    """
    operator = context.name
    if context.code_of("e2") is not None:
        return binary(operator, e1, e2 or NULL)
    if operator not in ("+", "-"):
        raise RxError(f"'{operator}' needs two operands")
    return negate(e1) if operator == "-" else negate(negate(e1))


@builtin("==", "!=", "<", ">", "<=", ">=", "&", "|", group="Ops")
def comparison(context: Context, e1: Value, e2: Value) -> Vector:
    """Compare or combine each pair of elements. The answer is NA where it cannot be known.

    > c(1, 5, NA) > 2 & TRUE
    [1] FALSE  TRUE    NA
    """
    return binary(context.name, e1, e2)


@builtin("!", group="Ops")
def not_(x: Value) -> Vector:
    """Swap TRUE and FALSE.

    > !c(TRUE, FALSE)
    [1] FALSE  TRUE
    """
    return logical_not(x)


@builtin("xor", quick=lambda x, y: x != y if type(x) is type(y) is bool else None)
def xor(x: Value, y: Value) -> Vector:
    """TRUE where exactly one of x and y is.

    > xor(TRUE, c(TRUE, FALSE))
    [1] FALSE  TRUE
    """
    return binary("!=", logical_not(x), logical_not(y))


@builtin("Ops.factor")
def factor_operator(context: Context, e1: Value, e2: Value | None = None) -> Vector:
    """Factors compare by label, and ordered ones by level too."""
    operator = context.generic
    if e2 is not None and operator in ("==", "!="):
        factor, other = (e1, e2) if e1.inherits("factor") else (e2, e1)
        if len(other) == 1 and not other.attrs and (levels := factor.attr("levels")) is not None:
            answers = binary(operator, levels.bare(), as_text(other))
            return answers.take_or_na(as_vector(factor).data - 1)
    factors = [Factor.from_value(e) for e in (e1, e2) if e and e.inherits("factor")]
    if e2 is not None and operator in COMPARISONS:
        if len(factors) == 2 and set(factors[0].levels) != set(factors[1].levels):
            raise RxError("level sets of factors are different")
        if operator in ("==", "!="):
            return binary(operator, as_text(e1), as_text(e2))
        if all(factor.ordered for factor in factors):
            return binary(operator, *(_places(e, factors[0].levels) for e in (e1, e2)))
    warn(f"‘{operator}’ not meaningful for factors")
    return na_vector("logical", max(len(e1), len(e2 or e1)))


def _places(value: Value, levels: list[str]) -> Vector:
    codes = Factor.from_value(value).with_levels(levels).codes
    return masked("integer", codes, codes < 0)
