"""A plotly figure, and the widget that shows it with no network."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from html import escape, unescape
from typing import Any, ClassVar

from formula_repl.plotting.devices.screen import Widget
from formula_repl.plotting.plotly.animation import USUAL_PLAY, animated
from formula_repl.values.core import Floats, Value
from formula_repl.values.frame import Frame
from formula_repl.values.record import Record

_NO_LINKS_OUT = {"displaylogo": False, "showSendToCloud": False}
_STYLE_TAG = re.compile(r"&lt;(/?(?:br|sup|sub|b|i|em|extra)) ?/?&gt;")


def css_colours(channels: Floats) -> list[str]:
    """From rows of red, green, blue and opacity, each from 0 to 1."""
    rows = (channels * (255, 255, 255, 1)).tolist()
    return [f"rgba({r:.0f},{g:.0f},{b:.0f},{a:.3g})" for r, g, b, a in rows]


def as_html(text: str) -> str:
    """Text that plotly shows as it is, and takes for neither tags nor mathematics."""
    return escape(text, quote=False).replace("$", "&#36;").replace("\n", "<br>")


def as_markup(text: str) -> str:
    """A title, in which plotly's few tags for line breaks and type styles still work."""
    return _STYLE_TAG.sub(r"<\1>", as_html(text))


@dataclass(frozen=True)
class Interactive:
    description: ClassVar[str] = "made by plot_ly() or ggplotly()"
    traces: list[dict[str, Any]]
    layout: Mapping[str, Any]
    config: Mapping[str, Any] = field(default_factory=dict)
    # What `plot_ly` was given, for later traces to use.
    data: Frame | None = None
    shared: Mapping[str, Value] = field(default_factory=dict)
    # Of an animation: its frames in order, their timing, and changes to the slider and button.
    frames: tuple[str, ...] = ()
    play: Mapping[str, Any] = field(default_factory=lambda: USUAL_PLAY)
    play_label: str = "Play"
    controls: Mapping[str, Any] = field(default_factory=dict)

    def to_value(self) -> Record:
        return Record(self, {"x": {}}, ["plotly", "htmlwidget"])

    def with_layout(self, changes: Mapping[str, Any]) -> "Interactive":
        return replace(self, layout=merged(self.layout, changes))

    def to_figure(self) -> dict[str, Any]:
        if not self.frames:
            return {"data": self.traces, "layout": self.layout}
        figure = animated(self.traces, self.frames, self.play, self.play_label)
        layout = figure["layout"]
        for control, changes in self.controls.items():
            layout[control] = [merged(layout[control][0], changes)]
        for axis in ("xaxis", "yaxis"):
            if self.layout.get(axis, {}).get("type") == "log":
                layout.pop(axis, None)
        return figure | {"layout": merged(layout, self.layout)}

    def to_widget(self) -> Widget:
        from plotly.io import to_html
        from plotly.offline import get_plotlyjs

        body = to_html(
            self.to_figure(),
            _NO_LINKS_OUT | dict(self.config),
            include_plotlyjs=False,
            full_html=False,
            validate=False,
            auto_play=False,
            default_height="min(95vh, 600px)",
        )
        first_line = str(self.layout["title"].get("text", "")).partition("<br>")[0]
        return Widget(unescape(re.sub("<.*?>", "", first_line)) or "Plot", body, get_plotlyjs())


def merged(old: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Settings with some changed, at any depth. Annotations add up."""
    result = dict(old)
    for name, new in changes.items():
        if name == "title" and not isinstance(new, dict):
            new = {"text": new}
        if name == "annotations":
            new = [*old.get(name, ()), *(new if isinstance(new, list) else [new])]
        if isinstance(new, dict):
            new = merged(old[name] if isinstance(old.get(name), dict) else {}, new)
        result[name] = new
    return result
