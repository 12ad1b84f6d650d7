"""What an interactive plot says about each mark."""

import math
from collections.abc import Collection
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
from plotnine.iapi import pos_scales
from plotnine.scales.scale_discrete import scale_discrete

from formula_repl.digits import format_number
from formula_repl.plotting.ggplot.steps import COMPUTED, Layer, Source
from formula_repl.plotting.plotly.page import as_html
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import Vector

_FIVE_NUMBERS = {"ymax": "max", "upper": "q3", "middle": "median", "lower": "q1", "ymin": "min"}
_DIGITS = 7


def tooltips(
    layer: Layer, rows: pd.DataFrame, scales: pos_scales, wanted: Collection[str]
) -> list[str]:
    """A line for each aesthetic that is wanted, by its own name or by its variable's."""
    lines: dict[str, list[str]] = {}
    sources = {axis: Source(axis) for axis in "xy" if "row" not in rows} | dict(layer.sources)
    for name, source in sorted(sources.items(), key=lambda pair: _rank(pair[0])):
        if {"all", name, source.title}.isdisjoint(wanted):
            continue
        if "row" in rows and source.values is not None:
            places = rows["row"].to_numpy(int) % len(source.values)
            values = np.array(_texts(source.values), dtype=object)[places].tolist()
        elif COMPUTED + name in rows:
            values = [_text(value) for value in rows[COMPUTED + name]]
        elif name in ("x", "y") and name in rows:
            values = _on_axis(rows[name], getattr(scales, name))
        else:
            continue
        if name == "text":
            lines[name] = [as_html(value.replace("<br>", "\n")) for value in values]
        else:
            lines.setdefault(source.title, [as_html(f"{source.title}: {v}") for v in values])
    if layer.kind == "boxplot":
        lines |= _five_numbers(layer, rows, scales)
    return ["<br>".join(parts) for parts in zip(*lines.values(), strict=True)] or [""] * len(rows)


def _five_numbers(layer: Layer, rows: pd.DataFrame, scales: pos_scales) -> dict[str, list[str]]:
    upright, scale = layer.turned(rows), scales.x if layer.sideways else scales.y
    return {
        title: [f"{title}: {value}" for value in _on_axis(upright[name], scale)]
        for name, title in _FIVE_NUMBERS.items()
    }


def _rank(aesthetic: str) -> int:
    return {"x": 0, "y": 1}.get(aesthetic, 2)


def _texts(values: Vector) -> list[str]:
    if values.kind == "double" and not values.classes:
        return [_text(number) for number in as_floats(values).tolist()]
    return text_items(values)


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    if not isinstance(value, float):
        return str(value)
    return "NA" if math.isnan(value) else format_number(value, _DIGITS)


def _on_axis(places: "pd.Series[float]", scale: Any) -> list[str]:
    if not isinstance(scale, scale_discrete):
        return [_text(value) for value in scale.inverse(places)]
    levels: dict[float, str] = dict(enumerate(scale.final_limits, start=1))
    return [str(levels.get(place, "")) for place in places.round()]
