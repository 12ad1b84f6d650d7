"""Animation: a frame for each level of `frame`, with a slider and a button to play them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

Settings = dict[str, Any]

USUAL_PLAY: Mapping[str, Any] = {
    "frame": {"duration": 500, "redraw": True},
    "transition": {"duration": 500, "easing": "linear"},
    "mode": "immediate",
}
_MARGIN = 0.06


def animated(
    traces: Sequence[Settings], levels: Sequence[str], play: Mapping[str, Any], label: str
) -> Settings:
    """A figure's data, frames and layout. A trace's `frames` holds its own part of each level."""
    moving = [place for place, trace in enumerate(traces) if "frames" in trace]

    def during(level: str, trace: Settings) -> Settings:
        # A trace that has no points in a frame must not keep those of the frame before.
        absent = {axis: [None] for axis in "xyz" if axis in trace}
        return trace["frames"].get(level) or _still(trace) | absent

    frames = [
        {"name": level, "traces": moving, "data": [during(level, traces[p]) for p in moving]}
        for level in levels
    ]
    steps = [{"method": "animate", "label": level, "args": [[level], play]} for level in levels]
    button = {"label": label, "method": "animate", "args": [None, {**play, "fromcurrent": True}]}
    below = {"y": 0, "yanchor": "top", "pad": {"t": 50}}
    layout: Settings = {
        "sliders": [{"steps": steps, "x": 0.1, "len": 0.9, **below}],
        "updatemenus": [
            {"type": "buttons", "showactive": False, "buttons": [button], "x": 0.08, **below}
        ],
    }
    data = [during(levels[0], trace) if "frames" in trace else trace for trace in traces]
    return {"data": data, "frames": frames, "layout": layout | _steady_axes(traces)}


def _still(trace: Settings) -> Settings:
    return {name: value for name, value in trace.items() if name != "frames"}


def _steady_axes(traces: Sequence[Settings]) -> Settings:
    """Ranges that hold every frame, so that what moves is the data."""
    axes: Settings = {}
    for axis in "xy":
        values = [v for trace in traces for v in trace.get(axis, ()) if v is not None]
        kinds = {trace["type"] for trace in traces}
        if values and kinds <= {"scatter", "bar"} and not any(isinstance(v, str) for v in values):
            numbers = np.array([*values, *([0] if "bar" in kinds else [])], float)
            if len(numbers := numbers[np.isfinite(numbers)]):
                room = _MARGIN * np.ptp(numbers) or 1
                axes[f"{axis}axis"] = {"range": [numbers.min() - room, numbers.max() + room]}
    return axes
