"""car's bootstrap of a fit, and its tables of estimates with intervals."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.models.protocol import Model
from formula_repl.runtime.builtins.converters import NoEffect, choose
from formula_repl.runtime.builtins.declaration import Builtin, Declaration, Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Arg, Call, Embedded
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import NULL, Value, Vector, doubles, integers, strings
from formula_repl.values.environment import Function
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame
from formula_repl.values.matrix import Matrix, matrix

# boot.ci's name for each kind of interval, and the word for it.
_INTERVALS = {"bca": "bca", "norm": "normal", "basic": "basic", "perc": "percent"}


@builtin("Confint")
def estimates_with_intervals(
    context: Context, object: Model, estimate: bool = True, *, level: float = 0.95
) -> Value:
    """A fit's coefficients beside their confidence intervals.

    > round(Confint(lm(dist ~ speed, cars)), 1)
                Estimate 2.5 % 97.5 %
    (Intercept)    -17.6 -31.2   -4.0
    speed            3.9   3.1    4.8
    """
    limits = context.call("confint", object, level=level)
    if not estimate:
        return limits
    names = context.call("rownames", limits)
    estimates = doubles(object.estimates.values).with_attr("names", strings(object.estimates.names))
    return context.call_with(
        "cbind", [("Estimate", context.call("[", estimates, names)), (None, limits)]
    )


@builtin("Boot")
def bootstrap_fit(
    context: Context,
    object: Model,
    f: Function | None = None,
    R: int = 999,
    method: NoEffect[Literal["case"]] = "case",
) -> Value:
    """Refit to R resamples of the rows, and keep the coefficients, or what `f` gives for each fit.

    > set.seed(1); Boot(lm(dist ~ speed, cars), R = 50)$t[1, ]
    (Intercept)       speed
     -23.248859    4.446471
    """
    rows, statistic = object.frame.positions + 1, f or "coef"
    original = as_vector(context.call(statistic, object))
    others = tuple(arg for arg in object.call.args if arg.name != "subset")

    def refitted(context: Context, data: Value, drawn: Vector) -> Value:
        subset = Arg("subset", Embedded(integers(rows[drawn.data - 1])))
        fit = context.evaluate(Call(object.call.function, (*others, subset)), caller)
        value = as_vector(context.call(statistic, fit))
        if value.names == original.names:
            return value
        # A resample may lose a factor's level, and its coefficient with it.
        found = dict(zip(value.names or (), as_floats(value), strict=False))
        return doubles([found.get(name, np.nan) for name in original.names or ()])

    caller = context.env
    each = Builtin("refit", refitted, Declaration(("refit",)))
    again = as_floats(as_vector(refitted(context, NULL, integers(np.arange(len(rows)) + 1))))
    if not np.allclose(again, as_floats(original), rtol=1e-4, equal_nan=True):
        hint = "Its data may have changed since. Fit it again first."
        raise RxError("refitting to the same rows does not give this fit", hint=hint)
    result = as_vector(context.call("boot", integers(rows), each, R=R))
    replicates = matrix(Matrix.from_value(member(result, "t")).numbers, None, original.names)
    return context.call("[[<-", result, "t", value=replicates)


@builtin("summary.boot")
def summarise_bootstrap(object: Vector) -> Value:
    """Each statistic with the bias, standard error and median of its replicates."""
    original = as_vector(member(object, "t0"))
    replicates = Matrix.from_value(member(object, "t")).numbers
    columns = {
        "R": integers(np.isfinite(replicates).sum(axis=0)),
        "original": doubles(as_floats(original)),
        "bootBias": doubles(np.nanmean(replicates, axis=0) - as_floats(original)),
        "bootSE": doubles(np.nanstd(replicates, axis=0, ddof=1)),
        "bootMed": doubles(np.nanmedian(replicates, axis=0)),
    }
    table = Frame.of(columns, original.name_vector).to_value()
    return table.with_class("summary.boot", "data.frame")


@builtin("print.summary.boot")
def print_bootstrap_summary(context: Context, x: Frame, digits: int | None = None) -> Invisible:
    """Show the table, with the number of replicates above it if that is the same for all."""
    table: Value = context.value_of("x").with_class("data.frame")
    if len(counts := np.unique(x.columns[0].data)) == 1 < x.nrow:
        context.write(f"\nNumber of bootstrap replications R = {counts[0]} \n")
        table = context.call("[", table, -1)
    context.call("print", table, digits=digits or max(context.style.digits - 2, 3))
    return Invisible(context.value_of("x"))


@builtin("confint.boot")
def bootstrap_intervals(
    context: Context,
    object: Vector,
    parm: Value | None = None,
    level: float = 0.95,
    type: str = "bca",
) -> Value:
    """An interval for each of a bootstrap's statistics: "bca", "norm", "basic" or "perc"."""
    kind = choose(type[:4] if type[:4] in _INTERVALS else type, tuple(_INTERVALS))
    original = as_vector(member(object, "t0"))
    results = (
        context.call("boot.ci", object, conf=level, type=kind, index=place + 1)
        for place in range(len(original))
    )
    limits = [as_floats(as_vector(member(result, _INTERVALS[kind])))[-2:] for result in results]
    headers = [f"{100 * share:.3g} %" for share in ((1 - level) / 2, (1 + level) / 2)]
    table: Value = matrix(np.array(limits), original.names, headers)
    if parm is not None:
        table = context.call("[", table, parm, True, drop=False)
    return table.with_attr("type", strings([_INTERVALS[kind]])).with_class("confint.boot", "matrix")


@builtin("print.confint.boot")
def print_bootstrap_intervals(context: Context, x: Vector) -> Invisible:
    """Show the intervals under the name of their kind."""
    kind = "".join(text_items(x.attrs.get("type", NULL)))
    context.write(f"Bootstrap {kind} confidence intervals\n\n")
    context.call("print", x.with_attr("type", NULL).with_attr("class", NULL))
    return Invisible(x)
