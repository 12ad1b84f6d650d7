"""Numbers by group: box plots and strip charts."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.graphics.coordinates import positions
from formula_repl.library.graphics.surface import current_panel, look_of, new_plot
from formula_repl.numerics.smoothing.binning import Box
from formula_repl.plotting.base import charts, margins, marks
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.base.panel import Panel
from formula_repl.plotting.base.scales import finite_range
from formula_repl.plotting.labels import label_texts
from formula_repl.runtime.builtins.converters import Dot, Dots, Numbers
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, describe
from formula_repl.values.combine import combine
from formula_repl.values.core import Floats, Value, Vector, doubles, doubles_or_na, list_of, strings
from formula_repl.values.extract import elements_at
from formula_repl.values.matrix import Matrix, matrix
from formula_repl.values.record import Wrappable, wrap

_OF_BOXES = (
    "horizontal notch outline varwidth width border add at boxwex staplewex boxfill medcol medlwd"
    " whisklty outpch outcol outcex outbg"
)


@builtin("boxplot", "boxplot.default", generic=True)
def boxplot(
    context: Context,
    x: Vector,
    *,
    dots: Dots,
    range: float = 1.5,
    names: Value | None = None,
    plot: bool = True,
) -> Value | Invisible:
    """Draw a box for each vector, list element, column or group of a formula.

    Whiskers reach the last values within range box lengths. The result holds stats, n,
    conf, out, group and names.

    > boxplot(len ~ supp, data = ToothGrowth)$stats[3, ]
    [1] 22.7 16.5
    """
    groups = _groups(list_of([x, *dots.unnamed]) if dots.unnamed else x)
    samples = [as_floats(group) for group in groups.data]
    boxes = [Box.of(sample, _checked_reach(range)) for sample in samples]
    labels = names or groups.name_vector or strings(map(str, np.arange(len(boxes)) + 1))
    outliers = [_outliers(group, box) for group, box in zip(groups.data, boxes, strict=True)]
    result = wrap(
        {
            "stats": matrix(np.column_stack([box.stats for box in boxes])),
            "n": doubles([box.size for box in boxes]),
            "conf": matrix(np.column_stack([box.notch for box in boxes])),
            "out": _joined(outliers),
            "group": np.repeat(np.arange(1.0, len(boxes) + 1), list(map(len, outliers))),
            "names": labels,
        }
    )
    if not plot:
        return result
    look = look_of(context, (Dot(*pair) for pair in dots.named.items()), _OF_BOXES)
    shown = label_texts(labels) if len(boxes) > 1 or names else None
    _draw_boxes(context, samples, boxes, shown, look.defaulting(col="lightgray"))
    return Invisible(result)


@builtin("grDevices::boxplot.stats")
def boxplot_stats(x: Numbers, coef: float = 1.5) -> dict[str, Wrappable]:
    """The whiskers, hinges and median of a box plot, with its notch and its outliers.

    > boxplot.stats(c(1, 2, 3, 4, 40))$out
    [1] 40
    """
    box = Box.of(as_floats(x), _checked_reach(coef))
    stats, notch = doubles_or_na(box.stats), doubles_or_na(box.notch)
    return {"stats": stats, "n": box.size, "conf": notch, "out": _outliers(x, box)}


@builtin("stripchart", "stripchart.default", generic=True)
def stripchart(
    context: Context,
    x: Vector,
    method: Literal["overplot", "jitter", "stack"] = "overplot",
    jitter: float = 0.1,
    offset: float = 1 / 3,
    vertical: bool = False,
    *,
    dots: Dots,
) -> None:
    """Draw each value as a point, in a strip for each group.

    > stripchart(weight ~ group, data = PlantGrowth, vertical = TRUE, method = "stack")
    """
    groups, look = _groups(x), look_of(context, dots, "group.names add at").defaulting(pch=0)
    samples = [as_floats(group) for group in groups.data]
    at = _places(look, len(samples))
    names = label_texts(look.given.get("group.names") or groups.name_vector or doubles(at))
    room = {"overplot": 0, "jitter": 2 * jitter, "stack": 0.5}[method] if len(at) > 1 else 0
    ends = np.array([at.min() - room * (method == "jitter"), at.max() + room])
    shown = names if len(at) > 1 else None
    panel = _panel(context, ends, np.concatenate(samples), at, shown, not vertical, look)
    across = panel.x if vertical else panel.y
    step = offset * panel.line * (across.high - across.low) / across.length
    for place, sample in enumerate(samples):
        shifts = np.zeros(len(sample))
        if method == "jitter":
            shifts = positions(context.call("runif", len(sample), -jitter, jitter))
        elif method == "stack":
            sample = np.sort(sample)
            shifts = (np.arange(len(sample)) - np.searchsorted(sample, sample)) * step
        marks.points(
            panel, *charts.oriented(at[place] + shifts, sample, not vertical), look.at(place)
        )


def _groups(x: Vector) -> Vector:
    """A list of numeric vectors, from one, from a matrix's columns, or from a list."""
    if x.kind != "list" and len(x.dim or ()) == 2:
        numbers, _, names = Matrix.from_value(x)
        x = list_of(map(doubles, numbers.T), names)
    groups = x if x.kind == "list" else list_of([x])
    if not len(groups):
        raise RxError("there are no groups to draw")
    vectors = [as_vector(group) for group in groups.data]
    for vector in vectors:
        if vector.kind in ("character", "list"):
            raise RxError(f"each group must be numeric, not {describe(vector)}")
    return list_of((v.with_attrs(v.only("names")) for v in vectors), groups.name_vector)


def _checked_reach(reach: float) -> float:
    if reach < 0:
        raise RxError("the reach of the whiskers must not be negative")
    return reach


def _outliers(group: Vector, box: Box) -> Vector:
    return elements_at(group, np.flatnonzero(box.is_outlier))


def _joined(outliers: list[Vector]) -> Value:
    return combine([doubles(()), *(part for part in outliers if len(part))])


def _places(look: Look, count: int) -> Floats:
    at = look.numbers("at", *np.arange(1, count + 1))
    if len(at) != count or not np.isfinite(at).all():
        raise RxError(f"'at' must give a place for each of the {count} groups")
    return at


def _panel(
    context: Context,
    ends: Floats,
    values: Floats,
    at: Floats,
    names: list[str] | None,
    sideways: bool,
    look: Look,
) -> Panel:
    """The current plot if `add`, or else a new one with the groups along one axis."""
    if look.flag("add"):
        return current_panel(context)
    panel = new_plot(context, *charts.oriented(ends, values, sideways), look)
    group_side, value_side = charts.oriented(1, 2, sideways)
    if names is not None:
        margins.name_axis(panel, group_side, at, (names + [""] * len(at))[: len(at)], look)
    margins.frame(panel, look, sides=[value_side])
    return panel


def _draw_boxes(
    context: Context, samples: list[Floats], boxes: list[Box], names: list[str] | None, look: Look
) -> None:
    at, sideways = _places(look, len(boxes)), look.flag("horizontal")
    shown = [
        x[box.is_outlier & look.flag("outline", True)]
        for x, box in zip(samples, boxes, strict=True)
    ]
    notches = [box.notch for box in boxes if look.flag("notch")]
    if notches and any(b.notch[0] < b.stats[1] or b.notch[1] > b.stats[3] for b in boxes):
        warn("some notches went outside hinges ('box'): maybe set notch=FALSE")
    values = np.concatenate([*(box.stats for box in boxes), *shown, *notches])
    if sideways:
        # The limits keep their meanings, of the groups and of the values, when the boxes lie down.
        look = look.without("xlim", "ylim").but(
            xlim=look.given.get("ylim"), ylim=look.given.get("xlim")
        )
    panel = _panel(context, finite_range(at - 0.5, at + 0.5), values, at, names, sideways, look)
    counts = np.array([box.size for box in boxes])
    shares = np.resize(look.numbers("width", *np.sqrt(counts) ** look.flag("varwidth")), len(at))
    room = np.diff(np.sort(at)).min() if len(at) > 1 else 0.5
    widths = look.number("boxwex", 0.8) * room * shares / shares.max()
    for place, box in enumerate(boxes):
        charts.box_and_whiskers(panel, at[place], widths[place], box, shown[place], look.at(place))
