"""Histograms."""

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.graphics.coordinates import positions, written
from formula_repl.library.graphics.surface import current_panel, look_of, new_plot
from formula_repl.numerics.smoothing import binning
from formula_repl.plotting.base import charts, margins
from formula_repl.plotting.base.lettering import annotate
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.labels import label_texts
from formula_repl.runtime.builtins.converters import Dots, Doubles, choose
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import Floats, Value, Vector, doubles, scalar
from formula_repl.values.environment import Function
from formula_repl.values.extract import member
from formula_repl.values.record import Wrappable, wrap

_COSMETIC = "border density angle labels add warn.unused"
_RULES = {
    "sturges": binning.sturges,
    "scott": binning.scott,
    **dict.fromkeys(("fd", "freedman-diaconis"), binning.freedman_diaconis),
}
_MOST_BINS = 10**6


@builtin("hist", "hist.default", generic=True)
def hist(
    context: Context,
    x: Doubles,
    breaks: Value | None = None,
    freq: bool | None = None,
    probability: bool | None = None,
    include_lowest: bool = True,
    right: bool = True,
    *,
    plot: bool = True,
    nclass: Value | None = None,
    dots: Dots,
) -> Value | Invisible:
    """Draw a histogram, and give its breaks, counts, density and mids.

    breaks is the edges, a rough number of bins, or a rule: "Sturges", "Scott" or "FD".
    With freq = FALSE the bars have a total area of one.

    > hist(cars$speed)$counts
    [1]  2  7 17 17  7
    """
    x = x[np.isfinite(x)]
    if not len(x):
        raise RxError("'x' has no finite values to count")
    edges = _edges(context, x, breaks or nclass or scalar("Sturges"))
    places = as_floats(edges)
    counts = binning.bin_counts(x, places, right=right, include_lowest=include_lowest)
    if counts.sum() < len(x):
        raise RxError("some 'x' not counted; maybe 'breaks' do not span range of 'x'")
    widths = np.diff(places)
    parts: dict[str, Wrappable] = {
        "breaks": edges,
        "counts": counts,
        "density": counts / (len(x) * widths),
        "mids": (places[1:] + places[:-1]) / 2,
        "xname": written(context, "x"),
        "equidist": bool(np.ptp(widths) < 1e-7 * np.ptp(places)),
    }
    histogram = wrap(parts).with_class("histogram")
    if not plot:
        return histogram
    freq = not probability if freq is None and probability is not None else freq
    _draw(context, histogram, freq, look_of(context, dots, _COSMETIC))
    return Invisible(histogram)


@builtin("plot.histogram", "lines.histogram")
def plot_histogram(context: Context, x: Vector, freq: bool | None = None, *, dots: Dots) -> None:
    """Draw a histogram that was computed earlier."""
    look = look_of(context, dots, _COSMETIC).defaulting(add=context.name == "lines.histogram")
    _draw(context, x, freq, look)


@builtin("grDevices::nclass.Sturges", "grDevices::nclass.scott", "grDevices::nclass.FD")
def nclass(context: Context, x: Doubles) -> float:
    """The number of bins that a rule suggests for a histogram.

    > nclass.Sturges(cars$speed)
    [1] 7
    """
    if not len(x) or not np.isfinite(x).all():
        raise RxError("'x' must have one or more values, all finite")
    return float(_RULES[context.name.removeprefix("nclass.").lower()](x))


def _edges(context: Context, x: Floats, breaks: Value) -> Vector:
    if isinstance(breaks, Function):
        breaks = context.call(breaks, x)
    given = as_vector(breaks)
    if given.kind == "character":
        try:
            given = scalar(_RULES[choose("".join(text_items(given)).lower(), tuple(_RULES))](x))
        except RxError:
            raise RxError('\'breaks\' must be numbers, "Sturges", "Scott" or "FD"') from None
    numbers = as_floats(given)
    if len(numbers) > 1 and not np.isnan(numbers).any():
        return given.take(np.argsort(numbers))
    if len(numbers) != 1 or not numbers[0] >= 1:
        raise RxError("invalid number of 'breaks'")
    count, ends = min(numbers[0], _MOST_BINS), doubles([x.min(), x.max()])
    return as_vector(context.call("pretty", ends, n=count, **{"min.n": 1}))


def _draw(context: Context, histogram: Value, freq: bool | None, look: Look) -> None:
    is_even = bool(positions(member(histogram, "equidist")).all())
    if freq and not is_even:
        warn("the AREAS in the plot are wrong -- rather use 'freq = FALSE'")
    freq = is_even if freq is None else freq
    edges = positions(member(histogram, "breaks"))
    heights = positions(member(histogram, "counts" if freq else "density"))
    if len(edges) != len(heights) + 1:
        raise RxError("a histogram must have one more break than it has bars")
    name = " ".join(text_items(member(histogram, "xname")))
    ylab = "Frequency" if freq else "Density"
    look = look.defaulting(col="lightgray", main=f"Histogram of {name}", xlab=name, ylab=ylab)
    if look.flag("add"):
        panel = current_panel(context)
    else:
        panel = new_plot(context, edges, np.append(heights, 0), look)
        margins.frame(panel, look, boxed=False)
    charts.bars(panel, (edges[:-1], edges[1:]), np.zeros(1), heights, False, look)
    labels = look.vector("labels")
    if labels.kind != "logical" or labels.data.any():
        texts = label_texts(doubles(heights.round(3)) if labels.kind == "logical" else labels)
        above = look.only().but(pos=3, offset=0.3, xpd=True)
        annotate(panel, (edges[1:] + edges[:-1]) / 2, heights, texts, above)
