"""How an interactive plot with `frame =` plays."""

from dataclasses import replace
from typing import Any, Literal

from formula_repl.plotting.plotly.page import Interactive, as_html, merged
from formula_repl.plotting.plotly.traces import as_json
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin


@builtin("animation_opts")
def animation_opts(
    p: Interactive,
    frame: float = 500,
    transition: float | None = None,
    easing: str = "linear",
    redraw: bool = True,
    mode: Literal["immediate", "next", "afterall"] = "immediate",
) -> Interactive:
    """Set the milliseconds that each frame lasts, and how many of them the move to it takes.

    > live <- animation_opts(plot_ly(mtcars, x = ~wt, y = ~mpg, frame = ~cyl), frame = 1000)
    """
    move = {"duration": frame if transition is None else min(transition, frame), "easing": easing}
    play = {"frame": {"duration": frame, "redraw": redraw}, "transition": move, "mode": mode}
    return replace(p, play=play)


@builtin("animation_slider")
def animation_slider(p: Interactive, hide: bool = False, *, dots: Dots) -> Interactive:
    """Change the slider of an animation, by plotly's names for its settings.

    > live <- animation_slider(plot_ly(mtcars, x = ~wt, frame = ~cyl), hide = TRUE)
    """
    return _with_control(p, "sliders", dots, {"visible": not hide})


@builtin("animation_button")
def animation_button(p: Interactive, *, dots: Dots, label: str = "Play") -> Interactive:
    """Change the button that plays an animation, by plotly's names for its settings.

    > live <- animation_button(plot_ly(mtcars, x = ~wt, frame = ~cyl), x = 1)
    """
    return replace(_with_control(p, "updatemenus", dots, {}), play_label=as_html(label))


def _with_control(plot: Interactive, control: str, dots: Dots, own: dict[str, Any]) -> Interactive:
    changes = {name: as_json(value) for name, value in dots.named.items()} | own
    return replace(plot, controls=merged(plot.controls, {control: changes}))
