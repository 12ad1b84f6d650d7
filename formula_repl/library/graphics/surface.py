"""What every drawing function starts from: its look, and a new or the current panel."""

from collections.abc import Iterable

from formula_repl.errors import RxError, advise, suggestion
from formula_repl.library.grdevices.devices import Devices, current_device
from formula_repl.plotting.base.canvas import DEFAULTS, SKIPPED, Canvas
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.base.panel import Panel
from formula_repl.runtime.builtins.converters import Dot
from formula_repl.runtime.context import Context
from formula_repl.values.core import NULL, Floats, Value, Vector, scalar

# Arguments of whole plots, which any drawing function accepts so that `...` can be passed on.
_OF_A_PLOT = "main sub xlab ylab xlim ylim log asp axes frame.plot type".split()
_ANYWHERE = frozenset([*_OF_A_PLOT, *DEFAULTS, "xaxp", "yaxp"]) - SKIPPED
# Arguments that would change the numbers that a function gives back, so cannot be skipped.
_REFUSED = ("fuzz", "groups", "param", "intercept", "order")


def canvas_of(context: Context) -> Canvas:
    device = current_device(context)
    device.canvas = device.canvas or Canvas(device)
    return device.canvas


def look_of(context: Context, dots: Iterable[Dot], own: str = "") -> Look:
    """The look that `...` asks for. `own` lists this function's further cosmetic arguments."""
    given: dict[str, Value] = {}
    for name, value in dots:
        if (full := _full_name(context, name, own.split())) is None:
            continue
        if value is not NULL or full == "main":
            given[full] = scalar("") if value is NULL else value
    palette = context.state(Devices).palette
    return Look(given, canvas_of(context).settings, palette, context.style.scipen)


def listed(arguments: Value | None) -> list[Dot]:
    """The named elements of a list such as `args.legend`, as if they had been arguments."""
    if not isinstance(arguments, Vector):
        return []
    return [Dot(name, arguments.element(place)) for place, name in enumerate(arguments.names or ())]


def new_panel(context: Context, look: Look) -> Panel:
    """The next place for a plot, which may be on a new page."""
    panel = canvas_of(context).next_panel(look)
    current_device(context).touch()
    return panel


def new_plot(context: Context, x: Floats, y: Floats, look: Look) -> Panel:
    """A new panel whose coordinates cover these values."""
    canvas = canvas_of(context)
    # Limits that cannot be drawn must not leave a blank page behind.
    Panel.scales_for(canvas.regions().plot, x, y, look)
    panel = new_panel(context, look)
    panel.window(x, y, look)
    return panel


def current_panel(context: Context) -> Panel:
    """The plot to add to."""
    if (panel := canvas_of(context).panel) is None:
        hint = f"{context.name}() adds to a plot, so draw one first, as with plot()."
        raise RxError("plot.new has not been called yet", hint=hint)
    current_device(context).touch()
    return panel


def _full_name(context: Context, name: str | None, own: list[str]) -> str | None:
    if name in own or name in _ANYWHERE:
        return name
    for candidates in (own, _OF_A_PLOT):
        if len(fits := [full for full in candidates if name and full.startswith(name)]) == 1:
            return fits[0]
    function = context.generic.removesuffix(".default")
    if name in _REFUSED:
        raise RxError(f"{function}() does not support the argument '{name}'")
    if name is None:
        advise(f"{function}() skips an argument that has no name")
    else:
        advise(f"{function}() skips '{name}'. {suggestion(name, [*own, *_ANYWHERE])}".strip())
    return None
