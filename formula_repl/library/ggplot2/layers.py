"""Layers: what is drawn, and what is computed first."""

from formula_repl.errors import RxError
from formula_repl.library.ggplot2.host import PlotHost
from formula_repl.library.ggplot2.plot import fortify
from formula_repl.plotting.ggplot.spec import Aesthetics, Component, Expression, standard_name
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Embedded
from formula_repl.values.core import FALSE, NULL, Value, scalar
from formula_repl.values.environment import Function
from formula_repl.values.frame import Frame
from formula_repl.values.language import is_formula

_PLACES = "x y xend yend xmin xmax ymin ymax xintercept yintercept slope intercept".split()
_REFERENCE_LINES = ("geom_abline", "geom_hline", "geom_vline")
_NO_ROWS = Frame([], [])


@builtin(
    "geom_point", "geom_abline", "geom_area", "geom_bar", "geom_bin2d", "geom_bin_2d",
    "geom_blank", "geom_boxplot", "geom_col", "geom_count", "geom_crossbar", "geom_density",
    "geom_density_2d", "geom_density2d", "geom_dotplot", "geom_errorbar", "geom_errorbarh",
    "geom_freqpoly", "geom_function", "geom_histogram", "geom_hline", "geom_jitter", "geom_label",
    "geom_line", "geom_linerange", "geom_path", "geom_pointrange", "geom_polygon", "geom_qq",
    "geom_qq_line", "geom_quantile", "geom_raster", "geom_rect", "geom_ribbon", "geom_rug",
    "geom_segment", "geom_smooth", "geom_spoke", "geom_step", "geom_text", "geom_tile",
    "geom_violin", "geom_vline", "stat_bin", "stat_bin2d", "stat_bin_2d", "stat_boxplot",
    "stat_count", "stat_density", "stat_density_2d", "stat_density2d", "stat_ecdf",
    "stat_ellipse", "stat_function", "stat_identity", "stat_qq", "stat_qq_line", "stat_quantile",
    "stat_smooth", "stat_sum", "stat_summary", "stat_unique", "stat_ydensity", "stat_summary_bin",
)  # fmt: skip
def layer(
    context: Context, mapping: Aesthetics | None = None, data: Value | None = None, *, dots: Dots
) -> Component:
    """A layer of a ggplot. Other arguments fix an aesthetic or tune the layer's statistic.

    > p <- ggplot(cars, aes(speed, dist)) + geom_smooth(method = "lm", colour = "red")
    > round(layer_data(p)$y[1], 2)
    [1] -1.85
    """
    name, arguments = context.name, _named(context, dots)
    if name in _REFERENCE_LINES and (mapping is None or arguments.keys() & set(_PLACES)):
        usual = {"intercept": scalar(0.0), "slope": scalar(1.0)} if name == "geom_abline" else {}
        return _annotation(context, name, {**usual, **arguments})
    if name in _REFERENCE_LINES:
        arguments.setdefault("inherit_aes", FALSE)
    return Component(name, arguments, mapping or Aesthetics(), _rows(context, data))


@builtin("annotate")
def annotate(
    context: Context, geom: str, x: Value | None = None, y: Value | None = None, *, dots: Dots
) -> Component:
    """A layer that is placed by hand, and takes nothing from the plot's data.

    > p <- ggplot(cars, aes(speed, dist)) + annotate("text", x = 10, y = 100, label = "Fast")
    """
    places = {name: value for name, value in (("x", x), ("y", y)) if value is not None}
    return _annotation(context, f"geom_{geom}", {**places, **_named(context, dots)})


@builtin("expand_limits")
def expand_limits(context: Context, dots: Dots) -> list[Component]:
    """Make the axes reach these values.

    > p <- ggplot(cars, aes(speed, dist)) + expand_limits(x = 0, y = 0)
    """
    given = _named(context, dots)
    return [_annotation(context, "geom_blank", {name: value}) for name, value in given.items()]


def _annotation(context: Context, name: str, arguments: dict[str, Value]) -> Component:
    places = {k: Expression(Embedded(v), context.env) for k, v in arguments.items() if k in _PLACES}
    looks = {k: v for k, v in arguments.items() if k not in places}
    alone = {"inherit_aes": FALSE, "show_legend": FALSE}
    return Component(name, {**alone, **looks}, Aesthetics(places), _NO_ROWS)


def _named(context: Context, dots: Dots) -> dict[str, Value]:
    if dots.unnamed:
        raise RxError(f"this argument of {context.name}() needs a name")
    return {standard_name(name): v for name, v in dots.named.items() if v is not NULL}


def _rows(context: Context, data: Value | None) -> Frame | Function | None:
    if data is not None and (isinstance(data, Function) or is_formula(data)):
        return PlotHost(context).function_from(data)
    return None if data is None else fortify(context, data)
