"""Everything else that goes into a ggplot. Each only notes its arguments until it is drawn."""

from formula_repl.errors import RxError
from formula_repl.library.ggplot2.host import Plots
from formula_repl.library.ggplot2.plot import additions_in
from formula_repl.plotting.ggplot.spec import Component, standard_name
from formula_repl.runtime.builtins.converters import Dots, Doubles
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Value, Vector, doubles, list_of, scalar

# The arguments that may be given without a name, by function or by family.
_BY_POSITION = {
    "scale": "name",
    "ggtitle": "title subtitle",
    "xlab": "x",
    "ylab": "y",
    "facet_wrap": "facets nrow ncol scales",
    "facet_grid": "rows cols scales",
    "coord": "xlim ylim expand",
    "coord_fixed": "ratio xlim ylim",
    "coord_equal": "ratio xlim ylim",
    "coord_trans": "x y",
    "coord_transform": "x y",
    "coord_polar": "theta start",
    "position": "width height",
    "position_stack": "vjust",
    "position_fill": "vjust",
    "position_nudge": "x y",
    "position_jitterdodge": "jitter_width jitter_height dodge_width",
    "theme": "base_size base_family",
    "element_text": "family face color size",
    "element_line": "color linewidth linetype",
    "element_rect": "fill color linewidth linetype",
    "margin": "t r b l unit",
    "guide": "title",
    "sec_axis": "transform name breaks labels",
    "dup_axis": "transform name",
}


@builtin(
    "scale_x_continuous", "scale_x_discrete", "scale_x_log10", "scale_x_sqrt", "scale_x_reverse",
    "scale_x_date", "scale_x_datetime", "scale_y_continuous", "scale_y_discrete", "scale_y_log10",
    "scale_y_sqrt", "scale_y_reverse", "scale_y_date", "scale_y_datetime",
    "scale_color_continuous", "scale_color_discrete", "scale_color_manual",
    "scale_color_identity", "scale_color_hue", "scale_color_grey", "scale_color_brewer",
    "scale_color_distiller", "scale_color_gradient", "scale_color_gradient2",
    "scale_color_gradientn", "scale_color_viridis_c", "scale_color_viridis_d",
    "scale_colour_continuous", "scale_colour_discrete", "scale_colour_manual",
    "scale_colour_identity", "scale_colour_hue", "scale_colour_grey", "scale_colour_brewer",
    "scale_colour_distiller", "scale_colour_gradient", "scale_colour_gradient2",
    "scale_colour_gradientn", "scale_colour_viridis_c", "scale_colour_viridis_d",
    "scale_fill_continuous", "scale_fill_discrete", "scale_fill_manual", "scale_fill_identity",
    "scale_fill_hue", "scale_fill_grey", "scale_fill_brewer", "scale_fill_distiller",
    "scale_fill_gradient", "scale_fill_gradient2", "scale_fill_gradientn", "scale_fill_viridis_c",
    "scale_fill_viridis_d", "scale_size", "scale_size_continuous", "scale_size_discrete",
    "scale_size_manual", "scale_size_identity", "scale_alpha", "scale_alpha_continuous",
    "scale_alpha_discrete", "scale_alpha_manual", "scale_alpha_identity", "scale_linewidth",
    "scale_linewidth_continuous", "scale_linewidth_discrete", "scale_linewidth_manual",
    "scale_linewidth_identity", "scale_shape", "scale_shape_discrete", "scale_shape_manual",
    "scale_shape_identity", "scale_linetype", "scale_linetype_discrete", "scale_linetype_manual",
    "scale_linetype_identity", "scale_size_area", "scale_radius",
)  # fmt: skip
def scale(context: Context, dots: Dots) -> Component:
    """Choose how values become places, colours, sizes or shapes, and how they are labelled.

    > p <- ggplot(cars, aes(speed, dist)) + geom_point() + scale_y_log10("Distance")
    > layer_data(p)$y[2]
    [1] 1
    """
    return _noted(context, dots)


@builtin(
    "facet_wrap", "facet_grid", "facet_null", "labeller", "coord_cartesian", "coord_equal",
    "coord_fixed", "coord_flip", "coord_polar", "coord_trans", "coord_transform",
    "position_dodge", "position_dodge2", "position_fill", "position_identity", "position_jitter",
    "position_jitterdodge", "position_nudge", "position_stack",
)  # fmt: skip
def arrangement(context: Context, dots: Dots) -> Component:
    """Split a plot into panels, change its coordinates, or move marks that would overlap.

    > p <- ggplot(mtcars, aes(wt, mpg)) + geom_point() + facet_wrap(~ cyl) + coord_flip()
    > levels(layer_data(p)$PANEL)
    [1] "1" "2" "3"
    """
    return _noted(context, dots)


@builtin(
    "theme", "theme_bw", "theme_classic", "theme_dark", "theme_gray", "theme_grey", "theme_light",
    "theme_linedraw", "theme_minimal", "theme_void", "element_blank", "element_line",
    "element_rect", "element_text", "margin", "guides", "guide_legend", "guide_colorbar",
    "guide_colourbar", "guide_axis", "guide_none", "sec_axis", "dup_axis",
)  # fmt: skip
def look(context: Context, dots: Dots) -> Component:
    """Change how a plot's text, lines, backgrounds and legends look.

    > p <- ggplot(cars) + theme_bw() + theme(plot.title = element_text(face = "bold"))
    """
    return _noted(context, dots)


@builtin("labs", "ggtitle", "xlab", "ylab")
def labs(context: Context, dots: Dots) -> Component:
    """Give a plot its title, subtitle and caption, and name its axes and legends.

    > (ggplot(cars) + labs(title = "Braking", x = "Speed"))$labels$title
    [1] "Braking"
    """
    arguments = dict(_noted(context, dots).arguments)
    if "label" in arguments and context.name != "labs":
        arguments[_BY_POSITION[context.name].split()[0]] = arguments.pop("label")
    return Component("labs", arguments)


@builtin("lims", "xlim", "ylim")
def lims(context: Context, dots: Dots) -> list[Component]:
    """Set the limits of a scale. Data outside them is left out, even of smooths and bins.

    > p <- ggplot(cars, aes(speed, dist)) + geom_point() + ylim(5, 100)
    > layer_data(p)$y[1:2]
    [1] NA 10
    """
    if context.name != "lims":
        return [_limited(context.name[0], as_vector(context.call("c", *dots.values)))]
    arguments = _noted(context, dots).arguments
    return [_limited(name, as_vector(limits)) for name, limits in arguments.items()]


@builtin("theme_set", "set_theme")
def theme_set(context: Context, new: Value) -> Invisible:
    """Choose the theme of every later plot. The result is the theme that was in use.

    > old <- theme_set(theme_bw())
    """
    parts = list(additions_in(new))
    themes = tuple(p for p in parts if isinstance(p, Component) and p.family == "theme")
    if not parts or len(themes) < len(parts):
        raise RxError("'new' must be a theme, such as theme_bw()")
    old = theme_get(context)
    context.state(Plots).theme = themes
    return Invisible(old)


@builtin("theme_get", "get_theme")
def theme_get(context: Context) -> Vector:
    """The theme that plots have unless they choose another.

    > inherits(theme_get(), "theme")
    [1] TRUE
    """
    return list_of(part.to_value() for part in context.state(Plots).theme).with_class("theme", "gg")


@builtin("theme_update", "update_theme")
def theme_update(context: Context, dots: Dots) -> Invisible:
    """Change some elements of the theme of every later plot.

    > theme_update(plot.title = element_text(hjust = 0.5))
    """
    old = theme_get(context)
    context.state(Plots).theme += (Component("theme", _noted(context, dots).arguments),)
    return Invisible(old)


@builtin("rel")
def rel(x: float) -> Vector:
    """A size in a theme, as a multiple of the usual one.

    > p <- ggplot(cars) + theme(axis.title = element_text(size = rel(1.5)))
    """
    return doubles([x]).with_class("rel")


@builtin("waiver")
def waiver() -> Vector:
    """Ask for whatever ggplot would have chosen.

    > p <- ggplot(cars) + scale_x_continuous(breaks = waiver())
    """
    return list_of([]).with_class("waiver")


@builtin("expansion")
def expansion(mult: Doubles | None = None, add: Doubles | None = None) -> Vector:
    """The room to leave at each end of an axis: a share of its range, plus a fixed amount.

    > expansion(mult = c(0, 0.1))
    [1] 0.0 0.0 0.1 0.0
    """
    shares, amounts = ([0.0] if given is None else given.tolist() for given in (mult, add))
    if not {len(shares), len(amounts)} <= {1, 2}:
        raise RxError("'mult' and 'add' must each be one or two numbers")
    return doubles([shares[0], amounts[0], shares[-1], amounts[-1]])


def _noted(context: Context, dots: Dots) -> Component:
    name = standard_name(context.name)
    given = {standard_name(k): v for k, v in dots.named.items() if not v.inherits("waiver")}
    order = _BY_POSITION.get(name) or _BY_POSITION.get(name.partition("_")[0], "")
    free = [parameter for parameter in order.split() if parameter not in given]
    if len(dots.unnamed) > len(free):
        raise RxError(f"{context.name}() has an argument that needs a name")
    return Component(name, dict(zip(free, dots.unnamed, strict=False)) | given)


def _limited(aesthetic: str, limits: Vector) -> Component:
    kind = "continuous" if limits.is_numeric else "discrete"
    if kind == "continuous" and len(limits) != 2:
        raise RxError("the limits of a numeric scale must be two numbers")
    arguments = {"limits": limits}
    if limits.inherits("Date") or limits.inherits("POSIXct"):
        kind = "date" if limits.inherits("Date") else "datetime"
    elif kind == "continuous" and limits.na is None and limits.data[0] > limits.data[1]:
        arguments["transform"] = scalar("reverse")
    return Component(f"scale_{aesthetic}_{kind}", arguments)
