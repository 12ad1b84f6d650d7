"""Choosing each element's value by a condition."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.runtime.builtins.converters import Dots, Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.arithmetic import binary
from formula_repl.values.coerce import as_kind, as_text, as_vector, describe, text_items
from formula_repl.values.combine import match_positions
from formula_repl.values.core import (
    NULL,
    Array,
    Mask,
    Value,
    Vector,
    integers,
    is_list,
    masked,
    na_vector,
    scalar,
    strings,
)
from formula_repl.values.extract import elements_at
from formula_repl.values.factor import Factor
from formula_repl.values.language import Formula, is_formula
from formula_repl.values.stacking import stack_alike
from formula_repl.values.tibble import common_size, gaps_in, sized
from formula_repl.values.times import in_unit_of

Unmatched = Literal["default", "error"]


def first_that_holds(
    cases: Sequence[tuple[Mask, Vector]], default: Vector | None, size: int
) -> Vector:
    """For each element, the value of the first case that is true there."""
    values = [value for _, value in cases] + [default or na_vector("logical")]
    if wrong := {len(value) for value in values} - {1, size}:
        raise RxError(f"each result must have {size} values or one, not {wrong.pop()}")
    # Arithmetic on small integers has no branches to mispredict, as `where` has.
    turns: Array = np.full(size, len(cases), dtype=np.int8 if len(values) < 128 else np.int64)
    for turn, (test, _) in reversed(list(enumerate(cases))):
        turns += (turn - turns) * test
    positions, lengths = turns.astype(np.int64), np.array(list(map(len, values)))
    if (lengths != 1).any():
        steps = np.arange(size) * (lengths != 1)[positions]
        positions = (np.cumsum(lengths) - lengths)[positions] + steps
    return elements_at(stack_alike(values), positions)


def condition_of(value: Value, size: int) -> Vector:
    if not isinstance(value, Vector) or value.kind != "logical":
        raise RxError(f"a condition must be TRUE or FALSE, not {describe(value)}")
    return sized(value.bare(), size, "condition")


@builtin("if_else")
def if_else(condition: Value, true: Vector, false: Vector, missing: Vector | None = None) -> Vector:
    """Like `ifelse`, but factors and dates stay what they are, and NA can have its own result.

    > if_else(c(TRUE, FALSE, NA), "yes", "no", missing = "unknown")
    [1] "yes"     "no"      "unknown"
    """
    test = condition_of(condition, len(condition))
    cases = [(test.data, true), (~test.data & ~test.missing(), false)]
    return first_that_holds(cases, missing, len(test))


def sides_of(context: Context, dots: Dots) -> list[tuple[Vector, Vector]]:
    sides = []
    for value in (value for value in dots.values if value is not NULL):
        formula = Formula.from_value(value) if is_formula(value) else None
        if formula is None or formula.response is None:
            raise RxError(f'each case of {context.name}() is a formula, such as x > 0 ~ "up"')
        left, right = (context.evaluate(n, formula.env) for n in (formula.response, formula.right))
        sides.append((as_vector(left), as_vector(right)))
    if not sides:
        raise RxError(f"{context.name}() needs at least one case")
    return sides


@builtin("case_when", snake_case=True)
def case_when(
    context: Context, dots: Dots, _default: Vector | None = None, _unmatched: Unmatched = "default"
) -> Vector:
    """For each element, the right side of the first formula whose left side is TRUE.

    > x <- c(1, 5, 9); case_when(x < 3 ~ "low", x < 7 ~ "middle", .default = "high")
    [1] "low"    "middle" "high"
    """
    sides = sides_of(context, dots)
    size = common_size([side.bare() for pair in sides for side in pair])
    cases = [(condition_of(test, size).data, value) for test, value in sides]
    require_matched(cases, size, _unmatched)
    return first_that_holds(cases, _default, size)


def require_matched(cases: Sequence[tuple[Mask, Vector]], size: int, rule: Unmatched) -> None:
    if rule == "error":
        is_matched = np.any([np.zeros(size, bool), *(test for test, _ in cases)], axis=0)
        if len(left := np.flatnonzero(~is_matched)):
            raise RxError(f"no case matches element {left[0] + 1}")


@builtin("case_match", snake_case=True)
def case_match(context: Context, _x: Vector, dots: Dots, _default: Vector | None = None) -> Vector:
    """For each element, the right side of the first formula whose left side contains it.

    > case_match(c(4, 6, 8), c(4, 6) ~ "small", 8 ~ "large")
    [1] "small" "small" "large"
    """
    cases = [(match_positions(_x, old) >= 0, new) for old, new in sides_of(context, dots)]
    return first_that_holds(cases, _default, len(_x))


@builtin("recode", snake_case=True)
def recode(
    context: Context,
    _x: Vector,
    dots: Dots,
    _default: Vector | None = None,
    _missing: Vector | None = None,
) -> Value:
    """Replace values, as old = new. A factor has its levels renamed.

    > recode(c("m", "f"), m = "male", f = "female")
    [1] "male"   "female"
    """
    if not len(dots) or (dots.unnamed and (dots.names or not _x.is_numeric)):
        raise RxError('recode() takes replacements as old = "new"')
    if _x.inherits("factor"):
        levels = as_vector(recode(context, as_text(_x.attrs["levels"]), dots, _default))
        if levels.kind == "character":
            return context.call("levels<-", _x, levels)
        return levels.take_or_na(_x.data - 1)
    old = strings(dots.names) if dots.names else integers(np.arange(len(dots)) + 1)
    places = match_positions(_x, as_kind(old, "double") if _x.is_numeric else old)
    cases = [(places == place, as_vector(new)) for place, new in enumerate(dots.values)]
    if _default is None and cases[0][1].is_numeric == _x.is_numeric:
        _default = _x.bare()
    elif _default is None and ((places < 0) & ~_x.missing()).any():
        warn("values with no replacement have become NA; `.default` would give them one")
    return first_that_holds(
        [*cases, (_x.missing(), _missing or na_vector("logical"))], _default, len(_x)
    )


@builtin("coalesce")
def coalesce(dots: Dots) -> Vector:
    """For each element, the first of the arguments that is not NA there.

    > coalesce(c(1, NA), 0)
    [1] 1 0
    """
    vectors = [as_vector(value).without("dim") for value in dots.values if value is not NULL]
    size = common_size(vectors)
    return first_that_holds([(~gaps_in(vector), vector) for vector in vectors], None, size)


@builtin("na_if")
def na_if(x: Vector, y: Vector) -> Vector:
    """Turn one value into NA.

    > na_if(c(3, -99), -99)
    [1]  3 NA
    """
    if is_list(x) or is_list(y):
        raise RxError("na_if() works on one column", hint="Try mutate(across(...)).")
    left, right = (as_text(v) if v.inherits("factor") else v.bare() for v in (x, in_unit_of(y, x)))
    right = sized(right, len(x), "y")
    is_equal = binary("==", left, right).data | (left.missing() & right.missing())
    return masked(x.kind, x.data, is_equal if x.na is None else is_equal | x.na, x.attrs)


@builtin("between")
def between(context: Context, x: Vector, left: Vector, right: Vector) -> Vector:
    """Is each value from left to right, both included?

    > between(c(1, 5), 2, 5)
    [1] FALSE  TRUE
    """
    return binary("&", context.call(">=", x, left), context.call("<=", x, right)).bare()


@builtin("near")
def near(context: Context, x: Numbers, y: Numbers, tol: float = 2**-26) -> Vector:
    """Are the numbers equal, but for rounding error?

    > near(sqrt(2)^2, 2)
    [1] TRUE
    """
    return binary("<", context.call("abs", binary("-", x, y)), scalar(tol))


@builtin("recode_factor", snake_case=True)
def recode_factor(
    context: Context, _x: Vector, dots: Dots, _default: Vector | None = None, _ordered: bool = False
) -> Factor:
    """Like `recode`, giving a factor whose levels follow the order of the replacements.

    > levels(recode_factor(c(0, 1), `1` = "yes", `0` = "no"))
    [1] "yes" "no"
    """
    recoded = Factor.from_value(recode(context, _x, dots, _default))
    levels = [text for value in dots.values for text in text_items(value)] + recoded.levels
    return recoded.with_levels(list(dict.fromkeys(levels)))._replace(ordered=_ordered)
