"""Pictures of ROC curves."""

from dataclasses import dataclass

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.arguments.settings import option_names, other_than, settings_of
from formula_repl.library.arguments.tables import flattened
from formula_repl.library.proc.coords import chosen_points
from formula_repl.library.proc.curves import Roc, curve_of, others_of
from formula_repl.runtime.builtins.converters import Dot, Dots, Doubles
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Name
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import NULL, Value, Vector, doubles, scalar, strings
from formula_repl.values.environment import LazyDots, Promise
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame
from formula_repl.values.record import Wrappable


@dataclass(frozen=True)
class Options:
    add: bool = False
    legacy_axes: bool = False
    identity: bool = True
    identity_col: Value = NULL
    identity_lty: Value = NULL
    grid: Doubles | None = None
    grid_col: Value = NULL
    print_auc: bool = False
    print_auc_x: float | None = None
    print_auc_y: float | None = None
    print_auc_col: Value = NULL
    print_auc_cex: float = 1
    print_thres: Vector | None = None
    print_thres_best_method: str = "youden"
    print_thres_cex: float = 1
    print_thres_col: Value = NULL
    auc_polygon: bool = False
    auc_polygon_col: Value = NULL
    max_auc_polygon: bool = False


_OWN = option_names(Options)
_OF_LINE = "col", "lwd", "lty"
PLOT_OPTIONS = [
    *_OWN,
    *_OF_LINE,
    *"main sub xlab ylab xlim ylim asp las cex.lab cex.axis cex.main".split(),
]


def _or(given: Value, default: str) -> Value:
    return scalar(default) if given is NULL else given


def draw_curve(context: Context, roc: Roc, dots: Dots) -> None:
    """As in pROC, the x axis is specificity, and falls from left to right."""
    options, scale = settings_of(context, Options, dots), roc.scale
    given: dict[str, Wrappable] = {name or "": value for name, value in other_than(dots, _OWN)}
    line: dict[str, Wrappable] = {"lwd": 2, "col": "black"}
    line |= {name: given.pop(name) for name in _OF_LINE if name in given}
    x, y = scale * roc.curve.points.specificities, scale * roc.curve.points.sensitivities
    if not options.add:
        _frame(context, scale, options, given)
    if options.auc_polygon:
        colour = _or(options.auc_polygon_col, "gainsboro")
        context.call("polygon", np.append(x, 0), np.append(y, 0), col=colour, border=False)
    if options.identity and not options.add:
        colour, dashes = _or(options.identity_col, "darkgrey"), _or(options.identity_lty, "solid")
        context.call("abline", scale, -1, col=colour, lty=dashes)
    context.call("lines", x, y, **line)
    if options.print_thres is not None and text_items(options.print_thres) != ["FALSE"]:
        asked = strings(["best"]) if options.print_thres.kind == "logical" else options.print_thres
        points = chosen_points(roc, asked, method=options.print_thres_best_method)
        x, y = scale * points.specificities, scale * points.sensitivities
        texts = [
            f"{t:.3f} ({_share(a, scale)}, {_share(b, scale)})"
            for t, a, b in zip(points.thresholds, x, y, strict=True)
        ]
        colour, corner = _or(options.print_thres_col, "black"), doubles([-0.05, 1.25])
        context.call("points", x, y, pch=20, col=colour)
        context.call("text", x, y, texts, adj=corner, col=colour, cex=options.print_thres_cex)
    if options.print_auc:
        area, limits = (as_floats(as_vector(member(roc.value, name))) for name in ("auc", "ci"))
        text = f"AUC: {_share(area[0] if len(area) else scale * roc.curve.area, scale)}"
        text += f" ({_share(limits[0], scale)}–{_share(limits[-1], scale)})" if len(limits) else ""
        at = (
            scale / 2 if place is None else place
            for place in (options.print_auc_x, options.print_auc_y)
        )
        shade = line["col"] if options.print_auc_col is NULL else options.print_auc_col
        context.call("text", *at, text, adj=doubles([0, 1]), col=shade, cex=options.print_auc_cex)


def _share(number: float, scale: float) -> str:
    return f"{number:.3f}" if scale == 1 else f"{number:.1f}%"


def _frame(context: Context, scale: float, options: Options, given: dict[str, Wrappable]) -> None:
    unit, ends = " (%)" * (scale == 100), doubles([0, scale])
    usual: dict[str, Wrappable] = {
        "xlim": doubles([scale, 0]),
        "ylim": ends,
        "xlab": f"{scale:g} - " * options.legacy_axes + f"Specificity{unit}",
        "ylab": f"Sensitivity{unit}",
        "asp": 1,
    }
    context.call("plot", ends, ends, **usual | given | {"type": "n", "xaxt": "n"})
    ticks = np.linspace(0, scale, 6)
    shown = scale - ticks if options.legacy_axes else ticks
    context.call("axis", 1, at=ticks, labels=[f"{tick:.{int(scale == 1)}f}" for tick in shown])
    if options.max_auc_polygon:
        context.call("rect", 0, 0, scale, scale, col="#EEEEEE", border=False)
    if options.grid is not None and options.grid.any():
        rules = np.linspace(0, scale, 11)
        context.call("abline", h=rules, v=rules, lty=3, col=_or(options.grid_col, "#DDDDDD"))


def _curve_and_options(context: Context, dots: LazyDots) -> tuple[Roc, Dots]:
    first = next((promise.force() for name, promise in dots if name in (None, "x")), NULL)
    others = Dots([dot for dot in others_of(dots) if dot.name != "x"])
    if first.inherits("roc"):
        return Roc.from_value(first), others
    return curve_of(context, dots, PLOT_OPTIONS), Dots(
        [d for d in others if d.name in PLOT_OPTIONS]
    )


@builtin("plot.roc")
def plot_roc(context: Context, dots: LazyDots) -> Invisible:
    """Draw a ROC curve. `add = TRUE` draws over the last, `print.auc` and `print.thres` write on
    it, and `legacy.axes = TRUE` labels the x axis as 1 - specificity.

    > plot(roc(mtcars$vs, mtcars$mpg, quiet = TRUE), print.auc = TRUE)
    """
    roc, options = _curve_and_options(context, dots)
    draw_curve(context, roc, options)
    return Invisible(roc.value)


@builtin("lines.roc")
def lines_roc(context: Context, dots: LazyDots) -> Invisible:
    """Add a ROC curve to the plot."""
    roc, options = _curve_and_options(context, dots)
    draw_curve(context, roc, Dots([*options, Dot("add", scalar(True))]))
    return Invisible(roc.value)


@builtin("ggroc")
def ggroc(context: Context, data: Vector, *, legacy_axes: bool = False, dots: Dots) -> Value:
    """A ggplot of a ROC curve, or of a list of them in different colours.

    > p <- ggroc(roc(mtcars$vs, mtcars$mpg, quiet = TRUE))
    """
    listed = flattened(data)
    if not listed or not all(each.value.inherits("roc") for each in listed):
        raise RxError("'data' must be a curve from roc(), or a list of them")
    curves = [Roc.from_value(each.value) for each in listed]
    titles = [each.title or str(number) for number, each in enumerate(listed, 1)]
    _, x, y = (
        np.concatenate([r.scale * r.curve.points[at][::-1] for r in curves]) for at in range(3)
    )
    names = [
        title for title, r in zip(titles, curves, strict=True) for _ in r.curve.points.thresholds
    ]
    across = "1-specificity" if legacy_axes else "specificity"
    groups = as_vector(
        context.call("factor", strings(names), levels=strings(dict.fromkeys(titles)))
    )
    table = Frame.of(
        {
            across: doubles(curves[0].scale - x if legacy_axes else x),
            "sensitivity": doubles(y),
            "name": groups,
        }
    )
    mapped = {"x": across, "y": "sensitivity"} | (
        {} if data.inherits("roc") else {"colour": "name"}
    )
    mapping = context.call(
        "aes", **{key: Promise.of(NULL, context.env, Name(n)) for key, n in mapped.items()}
    )
    plot = context.call(
        "+", context.call("ggplot", table, mapping), context.call_with("geom_path", dots)
    )
    return plot if legacy_axes else context.call("+", plot, context.call("scale_x_reverse"))
