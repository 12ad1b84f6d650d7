"""Reaching into lists, and reshaping them."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.dplyr.joins import bind_cols
from formula_repl.library.rlang.quoting import as_function
from formula_repl.runtime.builtins.converters import Dot, Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_text, as_vector
from formula_repl.values.combine import combine, recycle
from formula_repl.values.core import NULL, Value, Vector, is_list
from formula_repl.values.environment import Function
from formula_repl.values.extract import element_at, elements_at
from formula_repl.values.frame import Frame
from formula_repl.values.language import is_formula
from formula_repl.values.stacking import stack_alike


def plucker(context: Context, keys: Iterable[Value], default: Value) -> Callable[[Value], Value]:
    """The function that takes these steps into a value, or gives the default if one fails."""
    steps = [_step(context, key) for key in keys]

    def plucked(item: Value) -> Value:
        for step in steps:
            if (item := step(item)) is NULL:
                break
        return default if item is NULL else item

    return plucked


def _step(context: Context, key: Value) -> Callable[[Value], Value]:
    """One step by a name, a position or a function. What is absent is NULL."""
    if isinstance(key, Function):
        return partial(context.call, key)
    if not isinstance(key, Vector) or len(key) != 1 or is_list(key):
        raise RxError("each step must be one name, one position or a function")
    if isinstance(wanted := key.items()[0], str):
        return lambda item: as_vector(item).get(wanted) or NULL

    def by_position(item: Value) -> Value:
        if not wanted or not 1 <= abs(wanted) <= len(parts := as_vector(item)):
            return NULL
        return element_at(parts, int(wanted) - 1 if wanted > 0 else len(parts) + int(wanted))

    return by_position


@builtin("pluck", snake_case=True)
def pluck(context: Context, _x: Value, dots: Dots, _default: Value = NULL) -> Value:
    """A part deep within a list, or the default if it is not there.

    > pluck(list(a = list(5, 6)), "a", 2)
    [1] 6
    """
    return plucker(context, dots.values, _default)(_x)


@builtin("compact", snake_case=True)
def compact(_x: Vector) -> Vector:
    """A list without its NULL and empty elements.

    > length(compact(list(1, NULL)))
    [1] 1
    """
    return elements_at(_x, np.flatnonzero([len(_x.element(i)) for i in range(len(_x))]))


@builtin("list_c")
def list_c(x: Vector) -> Value:
    """The vectors of a list, end to end.

    > list_c(list(1, 2:3))
    [1] 1 2 3
    """
    if not is_list(x):
        raise RxError("`x` must be a list")
    parts = [as_vector(item) for item in x.data if item is not NULL]
    if not parts:
        return NULL
    return stack_alike(parts).with_attr("names", combine(parts).attr("names"))


@builtin("list_cbind")
def list_cbind(x: Vector) -> Frame:
    """Bind a list of data frames as columns.

    > ncol(list_cbind(list(cars, women[1, ])))
    [1] 4
    """
    return bind_cols(Dots([Dot(None, x)]))


@builtin("rlang::set_names")
def set_names(context: Context, x: Vector, nm: Value | None = None, *, dots: Dots) -> Value:
    """Give names: by default the elements themselves, or what a function makes of the old ones.

    > set_names(c("a", "b"), toupper)
      A   B
    "a" "b"
    """
    if nm is None and context.code_of("nm"):
        return x.with_names(None)
    if isinstance(nm, Function) or is_formula(nm or NULL):
        old = x.name_vector or as_text(x)
        nm = context.call_with(as_function(context, nm or NULL), [(None, old), *dots])
    elif len(dots):
        nm = combine([nm or NULL, *dots.values])
    if len(names := as_text(nm or x)) not in (1, len(x)):
        raise RxError(f"`nm` must have {len(x)} names or one, not {len(names)}")
    return context.call("names<-", x, recycle(names, len(x)))
