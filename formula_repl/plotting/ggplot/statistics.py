"""The stats whose numbers plotnine would compute differently from ggplot2.

Each reads its arguments, and gives the function that computes one group's rows.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import pandas as pd
from plotnine.iapi import pos_scales
from plotnine.scales.scale_discrete import scale_discrete

from formula_repl.errors import RxError, warn
from formula_repl.numerics.arrays import Floats, Ints
from formula_repl.numerics.smoothing.centred_bins import bin_numbers, edges_by_count, edges_of_width
from formula_repl.plotting.ggplot import arguments as read
from formula_repl.plotting.ggplot.arguments import Arguments
from formula_repl.plotting.ggplot.spec import Host
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import NULL, Value, scalar

Compute: TypeAlias = Callable[[pd.DataFrame, pos_scales], pd.DataFrame]


def floats_in(value: Value, part: str | None = None) -> Floats:
    return as_floats(as_vector(as_vector(value).get(part) or NULL if part else value))


def listed(value: Value | None) -> list[tuple[str | None, Value]]:
    """A list of further arguments, such as `args` or `method.args`."""
    items = as_vector(value or NULL)
    names = items.names or [""] * len(items)
    return [(name or None, items.element(place)) for place, name in enumerate(names)]


class _Bins:
    """Intervals of x, as a layer's arguments choose them."""

    def __init__(self, given: Arguments) -> None:
        self.width = given.take("binwidth", read.positive)
        self.count = given.take("bins", read.count, 30)
        self.boundary = given.take("boundary", read.number)
        self.centre = given.take("center", read.number)
        self.breaks = given.take("breaks", read.numbers)
        self.right_closed = given.take("closed", read.one_of("right left"), "right") == "right"

    def edges(self, scales: pos_scales) -> Floats:
        if isinstance(scales.x, scale_discrete):
            raise RxError("a histogram needs a numeric x", hint="geom_bar() counts categories.")
        low, high = scales.x.final_limits
        if self.breaks is not None:
            return np.unique(scales.x.transform(np.array(self.breaks)))
        if self.width is None:
            return edges_by_count(low, high, self.count, self.boundary, self.centre)
        centred = self.width / 2 if self.centre is None else self.centre - self.width / 2
        boundary = centred if self.boundary is None else self.boundary
        return edges_of_width(low, high, self.width, boundary)

    def places(self, rows: pd.DataFrame, edges: Floats) -> Ints:
        return bin_numbers(rows["x"].to_numpy(float), edges, right_closed=self.right_closed)


def histogram(given: Arguments, _host: Host) -> Compute:
    bins, padded = _Bins(given), given.take("pad", read.flag, given.owner == "geom_freqpoly")
    given.refuse("drop")

    def compute(rows: pd.DataFrame, scales: pos_scales) -> pd.DataFrame:
        edges = bins.edges(scales)
        places = bins.places(rows, edges)
        counts = np.bincount(places + 1, weights_of(rows), minlength=len(edges) + 1)[1:-1]
        if padded:
            edges = np.r_[2 * edges[0] - edges[1], edges, 2 * edges[-1] - edges[-2]]
            counts = np.r_[0, counts, 0]
        widths = np.diff(edges)
        heights = counts / widths / np.abs(counts).sum()
        return pd.DataFrame(
            {"x": edges[:-1] + widths / 2, "xmin": edges[:-1], "xmax": edges[1:], "width": widths}
            | {"count": counts, "ncount": counts / np.abs(counts).max()}
            | {"density": heights, "ndensity": heights / np.abs(heights).max()}
        )

    return compute


def grid_counts(given: Arguments, _host: Host) -> Compute:
    bins = np.resize(given.take("bins", read.numbers, 30), 2).astype(int).clip(1, 1000)
    widths = given.take("binwidth", read.numbers)
    given.refuse("breaks", "boundary", "center", "closed", "drop")

    def edges_for(place: int, ends: tuple[float, float]) -> Floats:
        if widths:
            return edges_of_width(*ends, widths[place % len(widths)], 0)
        return edges_by_count(*ends, bins[place], 0, None)

    def compute(rows: pd.DataFrame, scales: pos_scales) -> pd.DataFrame:
        x, y = edges_for(0, scales.x.dimension()), edges_for(1, scales.y.dimension())
        cells = [bin_numbers(rows[k].to_numpy(float), e) for k, e in (("y", y), ("x", x))]
        totals = pd.Series(weights_of(rows)).groupby(cells).sum()
        up, across = (totals.index.get_level_values(level).to_numpy() for level in (0, 1))
        counts = totals.to_numpy()
        return pd.DataFrame(
            {"xmin": x[across], "xmax": x[across + 1], "ymin": y[up], "ymax": y[up + 1]}
            | {"count": counts, "density": counts / counts.sum()}
        )

    return compute


class _Density:
    """R's `density`, with the arguments that a layer passes on."""

    def __init__(self, given: Arguments, host: Host) -> None:
        self.host = host
        found = {name: given.value(name) for name in ("bw", "adjust", "kernel", "n")}
        self.options = [(name, value) for name, value in found.items() if value is not None]
        given.refuse("bounds")

    def curve(self, rows: pd.DataFrame, axis: str, ends: Floats | None) -> pd.DataFrame:
        if len(rows) < 2:
            warn("Groups with fewer than two data points have been dropped.")
            return pd.DataFrame()
        more: list[tuple[str | None, Floats]] = [(None, rows[axis].to_numpy(float))]
        if ends is not None:
            more += [("from", ends[:1]), ("to", ends[1:])]
        if "weight" in rows:
            more.append(("weights", (rows["weight"] / rows["weight"].sum()).to_numpy(float)))
        estimate = self.host.call_with("density", [*more, *self.options])
        heights, n = floats_in(estimate, "y"), len(rows)
        scaled = heights / heights.max()
        return pd.DataFrame(
            {axis: floats_in(estimate, "x"), "density": heights, "count": heights * n}
            | {"scaled": scaled, "ndensity": scaled, "n": np.full(len(heights), n)}
        )


def density(given: Arguments, host: Host) -> Compute:
    estimate, trim = _Density(given, host), given.take("trim", read.flag, False)

    def compute(rows: pd.DataFrame, scales: pos_scales) -> pd.DataFrame:
        ends = range_of(rows["x"]) if trim else np.array(scales.x.dimension())
        return estimate.curve(rows, "x", ends)

    return compute


def violin(given: Arguments, host: Host) -> Compute:
    estimate, trim = _Density(given, host), given.take("trim", read.flag, True)

    def compute(rows: pd.DataFrame, _scales: pos_scales) -> pd.DataFrame:
        curve = estimate.curve(rows, "y", range_of(rows["y"]) if trim else None)
        low, high = range_of(rows["x"])
        wide = {"width": 0.9 * (high - low)} if high > low else {}
        return curve.assign(x=(low + high) / 2, **wide)

    return compute


def function_curve(given: Arguments, host: Host) -> Compute:
    if (fun := given.value("fun")) is None:
        raise RxError(f"{given.owner}() needs 'fun', the function to draw")
    function, more = host.function_from(fun), listed(given.value("args"))
    n, limits = given.take("n", read.count, 101), given.take("xlim", read.pair)

    def compute(_rows: pd.DataFrame, scales: pos_scales) -> pd.DataFrame:
        ends = scales.x.transform(np.array(limits, float)) if limits else scales.x.dimension()
        x = np.linspace(ends[0], ends[1], n)
        y = floats_in(host.call_with(function, [(None, np.asarray(scales.x.inverse(x))), *more]))
        if len(y) not in (1, n):
            raise RxError(f"'fun' of {given.owner}() gave {len(y)} values for {n} values of x")
        return pd.DataFrame({"x": x, "y": scales.y.transform(np.resize(y, n))})

    return compute


def _quantile_function(given: Arguments, host: Host) -> Callable[[Value | Floats], Floats]:
    chosen = given.value("distribution")
    function = host.function_from(chosen) if chosen else "qnorm"
    more = listed(given.value("dparams"))
    given.refuse("quantiles")
    return lambda shares: floats_in(host.call_with(function, [(None, shares), *more]))


def qq(given: Arguments, host: Host) -> Compute:
    quantiles = _quantile_function(given, host)

    def compute(rows: pd.DataFrame, _scales: pos_scales) -> pd.DataFrame:
        expected = quantiles(host.call("ppoints", len(rows)))
        return pd.DataFrame({"sample": np.sort(rows["sample"]), "theoretical": expected})

    return compute


def qq_line(given: Arguments, host: Host) -> Compute:
    quantiles = _quantile_function(given, host)
    through = np.array(given.take("line_p", read.pair, (0.25, 0.75)), float)
    full_range = given.take("fullrange", read.flag, False)

    def compute(rows: pd.DataFrame, scales: pos_scales) -> pd.DataFrame:
        (x1, x2), (y1, y2) = quantiles(through), np.quantile(rows["sample"], through)
        x = quantiles(host.call("ppoints", len(rows)))[[0, -1]]
        if full_range and not scales.x.is_empty():
            x = np.array(scales.x.dimension())
        return pd.DataFrame({"x": x, "y": y1 + (y2 - y1) / (x2 - x1) * (x - x1)})

    return compute


def summary(given: Arguments, host: Host) -> Compute:
    more = listed(given.value("fun_args"))
    named = {
        "y": given.value("fun", "fun_y"),
        "ymin": given.value("fun_min", "fun_ymin"),
        "ymax": given.value("fun_max", "fun_ymax"),
    }
    parts = {name: host.function_from(value) for name, value in named.items() if value}
    whole = given.value("fun_data") or (None if parts else scalar("mean_se"))

    def summarise(y: Floats) -> dict[str, object]:
        if whole is not None:
            result = host.call_with(host.function_from(whole), [(None, y), *more])
            return {str(name): as_vector(value).items()[0] for name, value in listed(result)}
        found = {k: floats_in(host.call_with(f, [(None, y), *more])) for k, f in parts.items()}
        if any(len(result) != 1 for result in found.values()):
            raise RxError(f"each function of {given.owner}() must give one number")
        return {name: found[name][0] if name in found else np.nan for name in named}

    def compute(rows: pd.DataFrame, _scales: pos_scales) -> pd.DataFrame:
        by_x = rows.groupby("x")["y"]
        return pd.DataFrame([{"x": x, **summarise(y.to_numpy(float))} for x, y in by_x])

    return compute


def binned_summary(given: Arguments, host: Host) -> Compute:
    bins, summarise = _Bins(given), summary(given, host)

    def compute(rows: pd.DataFrame, scales: pos_scales) -> pd.DataFrame:
        if isinstance(scales.x, scale_discrete):
            return summarise(rows, scales)
        edges = bins.edges(scales)
        places, widths = bins.places(rows, edges), np.diff(edges)
        inside = (places >= 0) & (places < len(widths))
        found = summarise(rows.assign(x=places)[inside], scales)
        used = np.unique(places[inside])
        return found.assign(x=edges[used] + widths[used] / 2, width=widths[used])

    return compute


def weights_of(rows: pd.DataFrame) -> Floats:
    return rows["weight"].to_numpy(float) if "weight" in rows else np.ones(len(rows))


def range_of(column: "pd.Series[float]") -> Floats:
    return np.array([column.min(), column.max()], float)
