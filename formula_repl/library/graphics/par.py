"""The standing graphical parameters, and the division of a page among plots."""

import numpy as np

from formula_repl.errors import RxError, advise, warn
from formula_repl.library.graphics.surface import canvas_of
from formula_repl.plotting.base.canvas import SKIPPED, Canvas, Layout
from formula_repl.plotting.base.panel import Region
from formula_repl.plotting.base.scales import Scale
from formula_repl.plotting.symbols import LINE_TYPES
from formula_repl.runtime.builtins.converters import Dots, Doubles
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_kind, text_items
from formula_repl.values.core import NULL, Floats, Value, Vector, doubles, integers, list_of, scalar
from formula_repl.values.matrix import Matrix
from formula_repl.values.record import Wrappable, wrap

_READ_ONLY = ("cin", "cra", "csi", "cxy", "din", "page")
_IN_LINES = {"mai": "mar", "omi": "oma"}
_MOST_ROWS = 200


@builtin("par")
def par(context: Context, dots: Dots, no_readonly: bool = False) -> Value | Invisible:
    """Set graphical parameters, giving their old values; or read those named by strings.

    mfrow = c(rows, columns) puts several plots on a page, and mar sets the margins in lines.

    > old <- par(mfrow = c(1, 2), pch = 19)
    > par("mfrow")
    [1] 1 2
    > par(old)
    """
    canvas = canvas_of(context)
    current = _parameters(canvas)
    if not len(dots):
        return wrap({k: v for k, v in current.items() if not (no_readonly and k in _READ_ONLY)})
    requests = _requests(dots)
    # A saved list of everything also holds what follows from the rest.
    is_restoring = {"mar", "plt"} <= {name for name, _ in requests}
    for name, value in requests:
        if value is None:
            continue
        if name not in current:
            warn(f'"{name}" is not a graphical parameter')
        elif name in canvas.settings or name == "mfrow" or not is_restoring:
            _set(canvas, name, value)
    names = [name for name, _ in requests]
    old = list_of((current.get(name, NULL) for name in names), names)
    if any(value is not None for _, value in requests):
        return Invisible(old)
    return old.element(0) if len(old) == 1 else old


@builtin("layout", "layout.default", generic=True)
def layout(
    context: Context, mat: Matrix, widths: Doubles | None = None, heights: Doubles | None = None
) -> Invisible:
    """Divide the page as a matrix shows: plot n covers the cells that hold n.

    > layout(matrix(c(1, 1, 2, 3), 2, byrow = TRUE), heights = c(2, 1))
    > par("mfrow")
    [1] 2 2
    """
    cells = mat.numbers
    used = np.unique(cells[cells != 0])
    if not len(used) or not np.array_equal(used, np.arange(1, len(used) + 1)):
        raise RxError("the layout matrix must hold each number from 1 to its largest")
    rows, columns = cells.shape
    chosen = Layout(cells.astype(np.int64), _shares(widths, columns), _shares(heights, rows))
    canvas_of(context).arrange(chosen)
    return Invisible(chosen.plots)


def _shares(given: Floats | None, count: int) -> Floats:
    shares = np.append(() if given is None else given, np.ones(count))[:count]
    if not (np.isfinite(shares) & (shares > 0)).all():
        raise RxError("the layout's widths and heights must be positive")
    return shares


def _requests(dots: Dots) -> list[tuple[str, Value | None]]:
    """Each parameter with its new value, or None where it is only asked for."""
    requests: list[tuple[str, Value | None]] = []
    for name, value in dots:
        if name:
            requests.append((name, value))
        elif isinstance(value, Vector) and value.kind == "list":
            requests += zip(value.names or (), value.data, strict=False)
        elif isinstance(value, Vector) and value.kind == "character":
            requests += [(asked, None) for asked in text_items(value)]
        elif value is not NULL:
            warn("an argument of par() does not name a graphical parameter")
            requests.append(("", NULL))
    return requests


def _set(canvas: Canvas, name: str, value: Value) -> None:
    if name in ("mfrow", "mfcol"):
        rows, columns = _numbers(name, value, 2)
        if not 1 <= min(rows, columns) <= max(rows, columns) <= _MOST_ROWS:
            raise RxError(f'invalid value specified for graphical parameter "{name}"')
        canvas.arrange(Layout.grid(int(rows), int(columns), by_row=name == "mfrow"))
    elif name in _IN_LINES:
        canvas.settings[_IN_LINES[name]] = doubles(_numbers(name, value, 4) / canvas.line)
    elif name == "fig":
        left, right, bottom, top = shares = _numbers(name, value, 4).tolist()
        if not (0 <= left < right <= 1 and 0 <= bottom < top <= 1):
            raise RxError('invalid value specified for graphical parameter "fig"')
        canvas.arrange(Layout.grid(1, 1))
        canvas.chosen_shares = shares
    elif name == "usr" and (panel := canvas.panel):
        x, y = _numbers(name, value, 4).reshape(2, 2)
        panel.set_scales(_over(panel.x, x), _over(panel.y, y))
    elif name in canvas.settings:
        _store(canvas, name, value)
    else:
        advise(f"par() skips '{name}'")


def _store(canvas: Canvas, name: str, value: Value) -> None:
    """Keep a setting in the type that R gives it back in."""
    usual = canvas.settings[name]
    if not (isinstance(value, Vector) and isinstance(usual, Vector) and len(value) >= len(usual)):
        advise(f"par() skips '{name}', which needs {len(usual)} value{'s' * (len(usual) > 1)}")
        return
    value = value.take(slice(len(usual)))
    if name == "lty" and value.is_numeric and 0 <= (code := as_floats(value)[0]) <= 6:
        value = scalar(["blank", *LINE_TYPES][int(code)])
    elif value.is_numeric and usual.is_numeric:
        value = as_kind(value, usual.kind)
    if name in SKIPPED and value.items() != usual.items():
        advise(f"par() skips '{name}'")
    canvas.settings[name] = value
    if name == "fg":
        canvas.settings["col"] = value


def _numbers(name: str, value: Value, count: int) -> Floats:
    numbers = as_floats(value) if isinstance(value, Vector) and value.is_numeric else np.empty(0)
    if len(numbers) != count or not np.isfinite(numbers).all():
        raise RxError(f'graphical parameter "{name}" needs {count} numbers')
    return numbers


def _over(scale: Scale, ends: Floats) -> Scale:
    return scale.covering(10**ends if scale.log else ends, "usr", log=scale.log, padded=False)


def _parameters(canvas: Canvas) -> dict[str, Value]:
    """Every parameter, in R's order."""
    page, inner, figure, plot = canvas.regions()
    x, y = (Scale(0, 1, 0, plot.width), Scale(0, 1, 0, plot.height))
    if canvas.panel:
        x, y = canvas.panel.x, canvas.panel.y
    character = np.array([0.15, 0.2]) * canvas.pointsize / 12
    shape, place = canvas.layout.cells.shape, np.argwhere(canvas.layout.cells == canvas.place)[0]
    derived: dict[str, Wrappable] = {
        "cin": character,
        "cra": character * 72,
        "csi": canvas.line,
        "cxy": character * [(scale.high - scale.low) / scale.length for scale in (x, y)],
        "din": _size(page),
        "fin": _size(figure),
        "pin": _size(plot),
        "omd": _within(inner, page),
        "fig": _within(figure, inner),
        "plt": _within(plot, figure),
        "mai": canvas.margins("mar"),
        "omi": canvas.margins("oma"),
        "mfrow": integers(shape),
        "mfcol": integers(shape),
        "mfg": integers([*place + 1, *shape]),
        "page": canvas.place == canvas.layout.plots,
        "usr": doubles([x.low, x.high, y.low, y.high]),
        "xaxp": _axp(x),
        "yaxp": _axp(y),
    }
    everything = {**canvas.settings, **{name: wrap(thing) for name, thing in derived.items()}}
    return {"xlog": scalar(x.log), "ylog": scalar(y.log), **dict(sorted(everything.items()))}


def _size(region: Region) -> Vector:
    return doubles([region.width, region.height])


def _within(part: Region, whole: Region) -> Floats:
    across = (np.array([part.left, part.right]) - whole.left) / whole.width
    return np.append(across, (np.array([part.bottom, part.top]) - whole.bottom) / whole.height)


def _axp(scale: Scale) -> Vector:
    """The first and last ticks, and the intervals between them."""
    ticks = scale.ticks() if len(scale.ticks()) else scale.limits
    return doubles([ticks[0], ticks[-1], len(ticks) - 1])
