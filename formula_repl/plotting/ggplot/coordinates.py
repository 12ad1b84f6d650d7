"""Coordinates. Their limits are in the data's units, and NA leaves an end where it was."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import plotnine
from mizani.transforms import identity_trans
from plotnine.iapi import panel_view, scale_view
from plotnine.mapping.aes import X_AESTHETICS, Y_AESTHETICS
from plotnine.scales.scale_continuous import scale_continuous

from formula_repl.errors import advise
from formula_repl.plotting.ggplot import arguments as read
from formula_repl.plotting.ggplot.arguments import Arguments, Reader
from formula_repl.plotting.ggplot.spec import Component

_PLACES = X_AESTHETICS | Y_AESTHETICS


def _view(scale: Any, limits: Any, expand: bool, bend: Any = None) -> scale_view:
    """plotnine's own transforms limits twice under coord_trans, and fails on a logged NA."""
    if limits and isinstance(scale, scale_continuous):
        limits = [None if end is None else scale.transform(np.array([end]))[0] for end in limits]
    room = scale.default_expansion(expand=expand)
    reach = scale.expand_limits(scale.final_limits, room, limits, bend or identity_trans())
    view: scale_view = scale.view(range=tuple(sorted(reach.range)))
    if bend is None or isinstance(bend, identity_trans):
        return replace(view, range=reach.range)
    major, minor = (bend.transform(np.array(b)) for b in (view.breaks, view.minor_breaks))
    ends: Any = tuple(sorted(reach.range_coord))
    return replace(view, range=ends, breaks=major, minor_breaks=minor[np.isfinite(minor)])


class _Plain(plotnine.coord_cartesian):
    def transform(self, data: pd.DataFrame, panel_params: panel_view, munch: bool = False) -> Any:
        """It only moves infinities to the edge, which plotnine does slowly for every group."""
        places = (data[name].to_numpy() for name in data.columns.tolist() if name in _PLACES)
        if all(place.dtype == float and not np.isinf(place).any() for place in places):
            return data
        return super().transform(data, panel_params, munch)


class _Cartesian(_Plain):
    def setup_panel_params(self, scale_x: Any, scale_y: Any) -> panel_view:
        x, y = self.limits.x, self.limits.y
        return panel_view(_view(scale_x, x, self.expand), _view(scale_y, y, self.expand))


class _Flipped(plotnine.coord_flip, _Cartesian):
    pass


class _Fixed(plotnine.coord_fixed, _Cartesian):
    def aspect(self, panel_params: panel_view) -> float:
        """An axis may run backwards."""
        return abs(super().aspect(panel_params) or 1)


class _Transformed(plotnine.coord_trans):
    def setup_panel_params(self, scale_x: Any, scale_y: Any) -> panel_view:
        return panel_view(
            _view(scale_x, self.limits.x, self.expand, self.trans_x),
            _view(scale_y, self.limits.y, self.expand, self.trans_y),
        )


_KINDS: Mapping[str, Any] = {
    "coord_cartesian": _Cartesian,
    "coord_flip": _Flipped,
    "coord_fixed": _Fixed,
    "coord_equal": _Fixed,
    "coord_trans": _Transformed,
}


def make_coordinates(component: Component | None) -> Any:
    if component is None:
        return _Plain()
    if component.variant == "polar":
        advise("coord_polar() is not supported, so the plot has ordinary axes")
        return _Plain()
    given, name = Arguments(component), component.name.replace("transform", "trans")
    readers: dict[str, Reader] = {"xlim": read.pair, "ylim": read.pair, "expand": read.flag}
    if component.variant in ("fixed", "equal"):
        readers["ratio"] = read.positive
    elif name == "coord_trans":
        readers |= dict.fromkeys("xy", read.one_of("identity log log10 log2 log1p sqrt reverse"))
    options = given.looks(readers)
    given.finish()
    return _KINDS[name](**options)
