"""Choosing each element's value by a condition."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.rlang.quoting import values_of
from formula_repl.runtime.builtins.converters import Dots, Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.arithmetic import binary
from formula_repl.values.coerce import as_kind, as_text, as_vector, describe, text_items
from formula_repl.values.combine import match_positions
from formula_repl.values.core import (
    NULL,
    Array,
    Ints,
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
from formula_repl.values.environment import LazyDots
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
    _require_size(values, size)
    # Arithmetic on small integers has no branches to mispredict, as `where` has.
    turns: Array = np.full(size, len(cases), dtype=np.int8 if len(values) < 128 else np.int64)
    for turn, (test, _) in reversed(list(enumerate(cases))):
        turns += (turn - turns) * test
    return _picked(values, turns.astype(np.int64))


def _require_size(values: Sequence[Vector], size: int) -> None:
    if wrong := set(map(len, values)) - {1, size}:
        raise RxError(f"each result must have {size} values or one, not {wrong.pop()}")


def _picked(values: Sequence[Vector], turns: Ints) -> Vector:
    """For each element, that of the value whose turn it is."""
    lengths, size = list(map(len, values)), len(turns)
    if set(lengths) != {1}:
        counts = np.array(lengths)
        turns = (counts.cumsum() - counts)[turns] + np.arange(size) * (counts != 1)[turns]
    return elements_at(stack_alike(values), turns)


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
    dots: LazyDots,
    _default: Vector | None = None,
    _missing: Vector | None = None,
) -> Value:
    """Replace values, as old = new. A factor has its levels renamed.

    > recode(c("m", "f"), m = "male", f = "female")
    [1] "male"   "female"
    """
    return _recoded(context, _x, values_of(context, dots), _default, _missing)


def _recoded(
    context: Context, x: Vector, given: Dots, default: Vector | None, missing: Vector | None = None
) -> Value:
    if not len(given) or (given.unnamed and (given.names or not x.is_numeric)):
        raise RxError('recode() takes replacements as old = "new"')
    if x.inherits("factor"):
        levels = as_vector(_recoded(context, as_text(x.attrs["levels"]), given, default))
        if levels.kind == "character":
            return context.call("levels<-", x, levels)
        return levels.take_or_na(x.data - 1)
    old = strings(given.names) if given.names else integers(np.arange(len(given)) + 1)
    places = match_positions(x, as_kind(old, "double") if x.is_numeric else old)
    new = list(map(as_vector, given.values))
    if default is None and new[0].is_numeric == x.is_numeric:
        default = x.bare()
    elif default is None and ((places < 0) & ~x.missing()).any():
        warn("values with no replacement have become NA; `.default` would give them one")
    values = [*new, *(own or na_vector("logical") for own in (default, missing))]
    _require_size(values, len(x))
    return _picked(values, np.where(places < 0, len(new) + x.missing(), places))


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
    context: Context,
    _x: Vector,
    dots: LazyDots,
    _default: Vector | None = None,
    _ordered: bool = False,
) -> Factor:
    """Like `recode`, giving a factor whose levels follow the order of the replacements.

    > levels(recode_factor(c(0, 1), `1` = "yes", `0` = "no"))
    [1] "yes" "no"
    """
    given = values_of(context, dots)
    recoded = Factor.from_value(_recoded(context, _x, given, _default))
    levels = [text for value in given.values for text in text_items(value)] + recoded.levels
    return recoded.with_levels(list(dict.fromkeys(levels)))._replace(ordered=_ordered)
