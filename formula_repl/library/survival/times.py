"""`Surv`: times to an event, some of them censored, as a matrix that acts as one column."""

from typing import Annotated, Literal

import numpy as np

from formula_repl.errors import MustBeError, RxError, advise, listing, warn
from formula_repl.library.base.text.printing import style_with
from formula_repl.models.families.survival.sample import surv_value
from formula_repl.printing.layout import pad_all
from formula_repl.printing.style import Style
from formula_repl.printing.values.vectors import vector_lines
from formula_repl.runtime.builtins.converters import Dots, NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Constant, Name
from formula_repl.values.coerce import as_floats, describe
from formula_repl.values.core import NULL, Floats, Value, Vector, logicals, strings
from formula_repl.values.environment import Environment
from formula_repl.values.factor import is_categorical
from formula_repl.values.language import Formula
from formula_repl.values.matrix import Matrix, flagged_rows, row_count


def _survival_times(value: Value, _env: Environment) -> Vector:
    if not (
        isinstance(value, Vector) and value.is_numeric and (value.dim or ())[1:] in ((2,), (3,))
    ):
        raise MustBeError("survival times, from Surv()")
    return value


Times = Annotated[Vector, _survival_times]


@builtin("Surv")
def surv(
    time: Vector,
    time2: Vector | None = None,
    event: Vector | None = None,
    type: Literal["right", "left", "interval", "counting", "interval2", "mstate"] | None = None,
    origin: float = 0,
) -> Vector:
    """A response for `coxph` and `survfit`: `Surv(time, status)` or `Surv(start, stop, status)`.

    The status is 1 or TRUE for an event, and 0 or FALSE for a censored time. 2 and 1 also serve.

    > Surv(c(5, 12, 30), c(1, 0, 1))
    [1]  5  12+ 30
    """
    if type not in (None, "right", "counting"):
        raise RxError(f'type = "{type}" is not provided: times can be censored only on the right')
    given = [part for part in (time, time2, event) if part is not None]
    if type is not None and (type == "counting") != (len(given) == 3):
        raise RxError(f'type = "{type}" does not fit {len(given)} columns')
    if len({len(part) for part in given}) > 1:
        raise RxError(f"the times and the status differ in length: {[*map(len, given)]}")
    status = _status(given.pop()) if len(given) > 1 else np.ones(len(time))
    times = [_times(part) - origin for part in given]
    if len(times) == 2 and (is_empty := times[0] >= times[1]).any():
        warn("Stop time must be > start time, NA created")
        times[0] = np.where(is_empty, np.nan, times[0])
    return surv_value([*times, status])


def _times(given: Vector) -> Floats:
    if not given.is_numeric or given.inherits("factor") or given.inherits("Date"):
        hint = "Subtract the date of entry." if given.inherits("Date") else "Try as.numeric()."
        raise RxError(f"the times must be numbers, not {describe(given)}", hint=hint)
    return as_floats(given)


def _status(given: Vector) -> Floats:
    hint = "Say which value is the event, as in Surv(time, status == 2)."
    if given.kind != "logical" and (is_categorical(given) or not given.is_numeric):
        message = (
            f"the status must be 0 or 1, not {describe(given)}: several states are not provided"
        )
        raise RxError(message, hint=hint)
    status = as_floats(given)
    known = status[~np.isnan(status)]
    lowest = float(known.max(initial=0) == 2)
    if ((known != lowest) & (known != lowest + 1)).any():
        found = listing(f"{value:g}" for value in np.unique(known)[:6])
        raise RxError(f"the status must be 0 or 1, or else 1 or 2, but it has {found}", hint=hint)
    if lowest and len(known) > 1 and known.min() == 2:
        advise("every status is 2, which is taken to mean an event")
    return status - lowest


def _texts(x: Times, style: Style) -> list[str]:
    *times, status = Matrix.from_value(x).numbers.T
    marks = np.where(np.isnan(status), "?", np.where(status == 0, "+", " ")).tolist()
    *start, stop = (
        pad_all(style.numbers([None if t != t else t for t in own.tolist()])) for own in times
    )
    if not start:
        return [time + mark for time, mark in zip(stop, marks, strict=True)]
    return [f"({a},{b}{m.strip()}]" for a, b, m in zip(start[0], stop, marks, strict=True)]


@builtin("print.Surv")
def print_surv(context: Context, x: Times, digits: int | None = None) -> Invisible:
    """Show survival times, with a plus after each that is censored."""
    style = style_with(context, digits)._replace(quote=False)
    context.write_lines(vector_lines(strings(_texts(x, style)), style))
    return Invisible(x)


@builtin("format.Surv", "as.character.Surv")
def format_surv(context: Context, x: Times, dots: NoEffect[Dots]) -> Vector:
    """Survival times as text."""
    return strings(map(str.rstrip, _texts(x, context.style)))


@builtin("[.Surv")
def subset_surv(
    context: Context, x: Times, i: Value | None = None, j: Value | None = None, drop: bool = True
) -> Value:
    """Some of the times, or with a second subscript some of their columns as plain numbers."""
    plain, rows = Matrix.from_value(x), i or logicals([True])
    if j is not None:
        return context.call("[", plain, rows, j, drop=drop)
    taken = Matrix.from_value(context.call("[", plain, rows, True, drop=False))
    return surv_value(list(taken.numbers.T), taken.rows)


@builtin("length.Surv")
def length_surv(x: Times) -> int:
    """The number of times."""
    return row_count(x)


@builtin("is.na.Surv")
def is_na_surv(x: Times) -> Vector:
    """Which times have a missing part?"""
    return logicals(flagged_rows(x.missing(), row_count(x)))


@builtin("head.Surv")
def head_surv(context: Context, x: Times, n: int = 6) -> Value:
    """The first few times."""
    return subset_surv(context, x, context.call("head", np.arange(1, row_count(x) + 1), n))


@builtin("summary.Surv")
def summary_surv(context: Context, object: Times) -> Value:
    """The times and the status, each on its own."""
    return context.call("summary", Matrix.from_value(object))


@builtin("plot.Surv", "median.Surv", "quantile.Surv")
def by_kaplan_meier(context: Context, x: Times, dots: Dots) -> Value | None:
    """That of the times' Kaplan-Meier curve, which allows for the censored ones."""
    scope = Environment(context.env, {"times": x})
    curve = context.call("survfit", Formula(Name("times"), Constant(1.0), scope))
    if context.name == "median.Surv":
        return context.call_with("quantile", [(None, curve), ("probs", 0.5), *dots])
    found = context.call_with(context.name.removesuffix(".Surv"), [(None, curve), *dots])
    return None if found is NULL else found


@builtin("Ops.Surv", "Math.Surv", "Summary.Surv", "mean.Surv")
def refuse_arithmetic(context: Context, dots: NoEffect[Dots]) -> None:
    """An error, since arithmetic would mix the times with the status."""
    hint = "Work on the times before Surv(), or take them with x[, 1]."
    raise RxError(f"{context.generic} is not meaningful for survival times", hint=hint)


@builtin("is.Surv")
def is_surv(x: Value) -> bool:
    """Is this the result of `Surv`?

    > is.Surv(Surv(5, 1))
    [1] TRUE
    """
    return x.inherits("Surv")
