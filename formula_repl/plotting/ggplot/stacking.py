"""Bars and areas stacked at every x at once, where plotnine takes each x in turn."""

from typing import Any

import numpy as np
import pandas as pd
import plotnine


class Stacked(plotnine.position_stack):
    @classmethod
    def collide(cls, data: pd.DataFrame, params: dict[str, Any]) -> pd.DataFrame:
        data, width = cls._collide_setup(data, params)  # type: ignore[no-untyped-call]
        if params.get("width") is None:
            params["width"] = width
        # The first group comes on top, as it does in the legend.
        groups = data["group"].to_numpy() * (1 if params["reverse"] else -1)
        data = data.iloc[np.lexsort((groups, data["xmin"]))].reset_index(drop=True)
        ends = data["y"].fillna(0).groupby(data["xmin"]).cumsum()
        if params["fill"]:
            ends = ends / ends.groupby(data["xmin"]).transform("last").abs()
        starts = ends.groupby(data["xmin"]).shift(fill_value=0)
        low, high, share = np.minimum(starts, ends), np.maximum(starts, ends), params["vjust"]
        return data.assign(ymin=low, ymax=high, y=(1 - share) * low + share * high)


class Filled(Stacked):
    fill = True
