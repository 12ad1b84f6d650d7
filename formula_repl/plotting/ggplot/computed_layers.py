"""Choose the plotnine stat for a layer, and say which of its results are drawn by default."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
import plotnine
from plotnine.iapi import pos_scales
from plotnine.stats.stat import stat

from formula_repl.errors import RxError
from formula_repl.plotting.ggplot import arguments as read
from formula_repl.plotting.ggplot import statistics
from formula_repl.plotting.ggplot.arguments import Arguments, Reader
from formula_repl.plotting.ggplot.contours import DensityContours
from formula_repl.plotting.ggplot.smooths import Smooth
from formula_repl.plotting.ggplot.spec import Host
from formula_repl.plotting.ggplot.statistics import Compute

# The column that each aesthetic takes from a stat, unless the plot says otherwise.
DRAWN: Mapping[str, Mapping[str, str]] = {
    "bin": {"y": "count"},
    "count": {"y": "count"},
    "bindot": {"y": "count"},
    "density": {"y": "density"},
    "ecdf": {"y": "ecdf"},
    "qq": {"x": "theoretical", "y": "sample"},
    "sum": {"size": "n"},
    "bin_2d": {"fill": "count"},
}
# Our own stats, with the aesthetics that they need.
_OURS: Mapping[str, tuple[Callable[[Arguments, Host], Compute], str]] = {
    "bin": (statistics.histogram, "x"),
    "bin_2d": (statistics.grid_counts, "x y"),
    "density": (statistics.density, "x"),
    "function": (statistics.function_curve, ""),
    "qq": (statistics.qq, "sample"),
    "qq_line": (statistics.qq_line, "sample"),
    "smooth": (Smooth, "x y"),
    "summary_bin": (statistics.binned_summary, "x y"),
    "summary": (statistics.summary, "x y"),
}
# plotnine's stats, with the arguments that they take, and ggplot2's that they do not.
_PLOTNINES: Mapping[str, tuple[Mapping[str, Reader], str]] = {
    "identity": ({}, ""),
    "unique": ({}, ""),
    "sum": ({}, ""),
    "count": ({"width": read.positive}, ""),
    "boxplot": ({"coef": read.number, "width": read.positive}, "quantile_type"),
    "ecdf": ({"n": read.count, "pad": read.flag}, ""),
    "bindot": ({"binwidth": read.positive, "binaxis": read.one_of("x y")}, "method origin"),
    "quantile": ({"quantiles": read.numbers}, "formula method method_args"),
    "ellipse": (
        {"type": read.one_of("t norm euclid"), "level": read.positive, "segments": read.count},
        "",
    ),
}


class ByGroup(stat):
    """A stat that one of our functions computes."""

    def __init__(self, compute: Compute, needed: str) -> None:
        super().__init__()
        self.compute = compute
        self.REQUIRED_AES = set(needed.split())

    def setup_params(self, data: pd.DataFrame) -> None:
        if isinstance(self.compute, Smooth):
            self.compute.prepare(data)

    def compute_group(self, data: pd.DataFrame, scales: pos_scales) -> pd.DataFrame:
        return self.compute(data, scales)


class Violins(plotnine.stat_ydensity):
    compute: Compute

    def compute_group(self, data: pd.DataFrame, scales: pos_scales) -> pd.DataFrame:
        return self.compute(data, scales)


def make_stat(name: str, given: Arguments, host: Host) -> stat:
    made: Any
    if name in _OURS:
        made = ByGroup(_OURS[name][0](given, host), _OURS[name][1])
    elif name == "ydensity":
        made = Violins(**given.options({"scale": read.one_of("area count width")}))
        made.compute = statistics.violin(given, host)
    elif name == "density_2d":
        made = DensityContours(given, host)
    elif name in _PLOTNINES:
        readers, unsupported = _PLOTNINES[name]
        given.refuse(*unsupported.split())
        made = getattr(plotnine, f"stat_{name}")(**given.options(readers))
    else:
        raise RxError(f"there is no stat called '{name}'")
    # What is drawn comes from `DRAWN`, which can turn with a layer that lies on its side.
    made.DEFAULT_AES = plotnine.aes(**dict.fromkeys(made.aesthetics() - made.REQUIRED_AES))
    result: stat = made
    return result
