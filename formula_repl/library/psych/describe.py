"""A row of descriptive statistics for each variable."""

import math

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.stats.descriptive.aggregate import formula_columns
from formula_repl.library.stats.tests.htest import without_missing
from formula_repl.numerics.descriptive.skewness import skewness_and_kurtosis
from formula_repl.runtime.builtins.converters import Dots, Doubles
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import (
    NULL,
    Floats,
    Value,
    Vector,
    doubles_or_na,
    is_list,
    list_of,
    scalar,
    strings,
)
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.language import Formula

_RANGES = ("median", "trimmed", "mad", "min", "max", "range")


@builtin("describe")
def describe_columns(
    context: Context,
    x: Vector,
    na_rm: bool = True,
    *,
    skew: bool = True,
    ranges: bool = True,
    trim: float = 0.1,
    type: int = 3,
    fast: bool = False,
    quant: Doubles | None = None,
    IQR: bool = False,
    omit: bool = False,
) -> Value:
    """Each variable's count, mean, spread and shape.

    A factor or text is described by its codes, and marked with a star. `omit` leaves those out.

    > describe(cars)$skew
    [1] -0.1105533  0.7591268
    """
    if type not in (1, 2, 3):
        raise RxError("'type' must be 1, 2 or 3")
    table = x if na_rm else context.call("na.omit", x)
    is_table = is_frame(x) or x.dimnames[1:] not in ([], [None])
    frame = Frame.from_value(context.call("as.data.frame", table))
    names = frame.names if is_table else [f"X{place + 1}" for place in range(len(frame.names))]
    hidden = {"trimmed", "mad"} if fast or not skew else set()
    hidden |= {*(() if ranges else _RANGES), *(() if skew else ("skew", "kurtosis"))}
    hidden |= set() if IQR else {"IQR"}
    rows = {}
    for place, (name, column) in enumerate(zip(names, frame.columns, strict=True), 1):
        if column.kind == "list" or len(column) != frame.nrow:
            raise RxError(f"describe() cannot summarise '{name}', which is not a plain column")
        if column.is_numeric or not omit:
            coded = column if column.is_numeric else Factor.from_value(column).to_value()
            found = _statistics(context, without_missing(as_floats(coded)), trim, type, quant)
            rows[name if column.is_numeric else f"{name}*"] = {"vars": place} | found
    headers = [name for name in next(iter(rows.values()), ()) if name not in hidden]
    columns = {
        h: doubles_or_na(np.array([row[h] for row in rows.values()], float)) for h in headers
    }
    return Frame.of(columns, strings(rows)).to_value().with_class("psych", "describe", "data.frame")


def _statistics(
    context: Context, x: Floats, trim: float, kind: int, shares: Floats | None
) -> dict[str, float]:
    count, x = len(x), x if len(x) else np.array([np.nan])

    def of(function: str, **options: float) -> float:
        return (
            float(as_floats(as_vector(context.call(function, x, **options)))[0])
            if count
            else np.nan
        )

    skew, kurtosis = skewness_and_kurtosis(x, kind)
    return {
        "n": count,
        "mean": of("mean"),
        "sd": of("sd"),
        "median": of("median"),
        "trimmed": of("mean", trim=trim),
        "mad": of("mad"),
        "min": x.min(),
        "max": x.max(),
        "range": np.ptp(x),
        "skew": skew,
        "kurtosis": kurtosis,
        "se": of("sd") / math.sqrt(count or 1),
        "IQR": of("IQR"),
        **{
            f"Q{share:g}": of("quantile", probs=share)
            for share in (() if shares is None else shares)
        },
    }


@builtin("print.psych")
def print_description(context: Context, x: Frame, digits: int = 2) -> Invisible:
    """Show the statistics, rounded."""
    context.call("print", context.call("round", x.to_value().with_class("data.frame"), digits))
    return Invisible(x)


@builtin("describeBy")
def describe_by(
    context: Context,
    x: Vector | Formula,
    group: Vector | None = None,
    *,
    data: Value | None = None,
    dots: Dots,
) -> Value:
    """`describe` for each group. A formula such as y ~ group may name both, in `data`.

    > describeBy(mpg ~ am, data = mtcars)[["1"]]$n
    [1] 13
    """
    if isinstance(x, Formula):
        values, keys = formula_columns(context, x, data, None, "na.pass")
        x, group = values.to_value(), keys.to_value()
    elif (
        is_frame(x)
        and group is not None
        and group.kind == "character"
        and set(text_items(group)) <= set(x.names or ())
    ):
        group = as_vector(context.call("[", x, group))
    if group is None:
        raise RxError("describeBy() needs a 'group'")
    titles = group.names if is_list(group) and group.names else ["group"]
    parts = as_vector(context.call("split", x, group, drop=True))
    tables = (context.call_with("describe", [(None, part), *dots]) for part in parts.data)
    return (
        list_of(tables, parts.names)
        .with_attr("by", scalar(".".join(titles)))
        .with_class("describeBy")
    )


@builtin("print.describeBy")
def print_descriptions(context: Context, x: Vector, digits: int = 2) -> Invisible:
    """Show each group's statistics."""
    title = "".join(text_items(x.attrs.get("by", NULL)))
    context.write("\n Descriptive statistics by group \n")
    for place, name in enumerate(x.names or ()):
        if place:
            context.write("-" * int(0.75 * context.style.width) + " \n")
        context.write(f"{title}: {name}\n")
        context.call("print", x.element(place), digits=digits)
    return Invisible(x)
