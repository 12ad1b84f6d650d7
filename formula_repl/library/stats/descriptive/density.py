"""Kernel density estimates."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, listing, warn
from formula_repl.library.graphics.coordinates import call_titled, written
from formula_repl.numerics.smoothing import density
from formula_repl.runtime.builtins.converters import Dots, Doubles
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Call, Name
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import Floats, Value, Vector
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame
from formula_repl.values.language import Language
from formula_repl.values.limits import require_memory
from formula_repl.values.record import Wrappable, wrap

Kernel = Literal[
    "gaussian", "epanechnikov", "rectangular", "triangular", "biweight", "cosine", "optcosine"
]
_RULES: Mapping[str, Callable[[Floats], float]] = {
    "nrd0": density.silverman,
    "nrd": density.scott,
    **dict.fromkeys(("sj", "sj-ste"), density.sheather_jones),
    "sj-dpi": partial(density.sheather_jones, direct=True),
}


@builtin("density", "density.default", generic=True)
def density_(
    context: Context,
    x: Doubles,
    bw: float | str = "nrd0",
    adjust: float = 1,
    kernel: Kernel = "gaussian",
    weights: Doubles | None = None,
    *,
    n: int = 512,
    from_: float | None = None,
    to: float | None = None,
    cut: float = 3,
    na_rm: bool = False,
) -> Value:
    """A smooth estimate of a distribution at n points, for plot() or lines().

    bw is the kernel's standard deviation, or a rule for it: "nrd0", "nrd" or "SJ".

    > density(faithful$waiting)$bw
    [1] 3.987559
    """
    x, masses = _sample(x, weights, na_rm)
    finite = x[np.isfinite(x)]
    bandwidth = adjust * (_by_rule(bw, finite) if isinstance(bw, str) else bw)
    if not 0 < bandwidth < np.inf:
        raise RxError("'bw' is not positive.")
    start = finite.min(initial=np.inf) - cut * bandwidth if from_ is None else from_
    end = finite.max(initial=-np.inf) + cut * bandwidth if to is None else to
    if n < 1 or not -np.inf < start <= end < np.inf:
        raise RxError("'from' and 'to' must be finite and in order, and 'n' at least 1")
    require_memory(8 * n)
    at = np.linspace(start, end, n)
    parts: dict[str, Wrappable] = {
        "x": at,
        "y": density.kernel_density(x, masses, at, bandwidth, kernel),
        "bw": float(bandwidth),
        "n": len(x),
        "old.coords": False,
        "call": Language(Call(Name("density.default"), context.matched_call().args)),
        "data.name": written(context, "x"),
        "has.na": False,
    }
    return wrap(parts).with_class("density")


@builtin("print.density")
def print_density(context: Context, x: Vector, digits: int | None = None) -> Invisible:
    """Show the call, the bandwidth and a summary of the curve."""
    name, count = (" ".join(text_items(member(x, part))) for part in ("data.name", "n"))
    context.write(
        f"\nCall:\n\t{deparse(member(x, 'call').to_syntax())}\n\n"
        f"Data: {name} ({count} obs.);\tBandwidth 'bw' = {_bandwidth_text(x, digits or 4)}\n\n"
    )
    curve = Frame.of({part: as_vector(member(x, part)) for part in "xy"})
    context.call("print", context.call("summary", curve), digits=digits)
    return Invisible(x)


@builtin("plot.density")
def plot_density(context: Context, x: Vector, dots: Dots, zero_line: bool = True) -> None:
    """Draw the curve, titled with its call and bandwidth."""
    count = " ".join(text_items(member(x, "n")))
    defaults = {
        "main": deparse(member(x, "call").to_syntax()).replace(".default", "", 1),
        "xlab": f"N = {count}   Bandwidth = {_bandwidth_text(x, 4)}",
        "ylab": "Density",
        "type": "l",
    }
    call_titled(context, "plot", [member(x, "x"), member(x, "y")], dots, defaults)
    if zero_line:
        context.call("abline", h=0.0, lwd=0.25, col="gray")


@builtin("bw.nrd0", "bw.nrd", "bw.SJ")
def bandwidth_rule(context: Context, x: Doubles) -> float:
    """The bandwidth that Silverman's, Scott's, or Sheather and Jones's rule gives density().

    > bw.nrd0(faithful$waiting)
    [1] 3.987559
    """
    if not np.isfinite(x).all():
        raise RxError("'x' must have no missing or infinite values")
    return _by_rule(context.name.removeprefix("bw."), x)


def _sample(x: Floats, weights: Floats | None, na_rm: bool) -> tuple[Floats, Floats]:
    known = ~np.isnan(x)
    if not (na_rm or known.all()):
        raise RxError("'x' contains missing values", hint="Add na.rm = TRUE to leave them out.")
    if weights is None:
        return x[known], np.ones(known.sum()) / known.sum()
    if len(weights) != len(x) or not (np.isfinite(weights) & (weights >= 0))[known].all():
        raise RxError("'weights' must be finite and not negative, one for each value")
    if np.isclose(weights.sum(), 1):
        return x[known], weights[known] / weights[known].sum()
    warn("sum(weights) != 1  -- will not get true density")
    return x[known], weights[known]


def _by_rule(name: str, x: Floats) -> float:
    if name.lower() not in _RULES:
        raise RxError(f"unknown bandwidth rule '{name}'", hint=f"The rules are {listing(_RULES)}.")
    if len(x) < 2:
        raise RxError("need at least 2 points to select a bandwidth automatically")
    return float(_RULES[name.lower()](x))


def _bandwidth_text(estimate: Vector, digits: int) -> str:
    bandwidths = as_floats(as_vector(member(estimate, "bw")))
    return " ".join(f"{bandwidth:.{max(digits, 1)}g}" for bandwidth in bandwidths)
