"""Functions that only change looks, mostly from other packages, drawn as the nearest thing here."""

from formula_repl.errors import advise
from formula_repl.models.regression import Regression
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import NULL, Value, doubles
from formula_repl.values.environment import LazyDots

# The arguments that steer ggrepel's labels away from each other.
_REPELLING = ("segment.", "box.", "point.", "max.", "min.", "force", "seed", "direction", "arrow")


@builtin("ggrepel::geom_text_repel", "ggrepel::geom_label_repel")
def repelled_text(context: Context, dots: Dots) -> Value:
    """Like geom_text and geom_label. The labels are not moved apart.

    > p <- ggplot(cars, aes(speed, dist, label = dist)) + geom_text_repel(max.overlaps = 20)
    """
    advise(f"{context.name}() does not move labels apart")
    kept = [dot for dot in dots if not (dot.name or "").startswith(_REPELLING)]
    return context.call_with(context.name.removesuffix("_repel"), kept)


@builtin(
    "ggthemes::theme_economist",
    "ggthemes::theme_fivethirtyeight",
    "ggthemes::theme_few",
    "ggthemes::theme_tufte",
    "ggthemes::theme_wsj",
    "ggthemes::theme_clean",
    "hrbrthemes::theme_ipsum",
    "ggpubr::theme_pubr",
    "cowplot::theme_cowplot",
    stands_in="draws theme_minimal()",
)
def other_theme(context: Context, base_size: float = 11, *, dots: Dots) -> Value:
    """A theme from another package, which is drawn as theme_minimal.

    > p <- ggplot(cars, aes(speed, dist)) + theme_few()
    """
    advise(f"{context.name}() is drawn as theme_minimal()")
    return context.call("theme_minimal", base_size=float(base_size))


@builtin(
    "viridis::scale_color_viridis", "viridis::scale_colour_viridis", "viridis::scale_fill_viridis"
)
def viridis_scale(context: Context, *, dots: Dots, discrete: bool = False) -> Value:
    """The viridis colours, for numbers or, with discrete = TRUE, for groups.

    > p <- ggplot(cars, aes(speed, dist, colour = dist)) + scale_colour_viridis()
    """
    return context.call_with(context.name + ("_d" if discrete else "_c"), dots)


@builtin("ggtext::element_markdown", "ggtext::element_textbox_simple")
def element_markdown(context: Context, dots: Dots) -> Value:
    """Like element_text. The Markdown in a title is shown as it is written.

    > p <- ggplot(cars, aes(speed, dist)) + theme(plot.title = element_markdown(size = 9))
    """
    advise(f"{context.name}() is drawn as element_text()")
    return context.call_with("element_text", dots)


@builtin("geom_curve")
def geom_curve(context: Context, dots: Dots) -> Value:
    """Like geom_segment: the line is drawn straight.

    > p <- ggplot(cars, aes(speed, dist)) + geom_curve(aes(xend = 0, yend = 0))
    """
    advise("geom_curve() is drawn straight")
    kept = [dot for dot in dots if dot.name not in ("curvature", "angle", "ncp")]
    return context.call_with("geom_segment", kept)


@builtin(
    "annotation_logticks",
    "ggpubr::stat_cor",
    "ggpubr::stat_regline_equation",
    stands_in="draws nothing",
)
def skipped_annotation(context: Context, dots: LazyDots) -> Value:
    """A note on a plot that is left out, with a warning.

    > p <- ggplot(cars, aes(speed, dist)) + annotation_logticks()
    """
    advise(f"{context.name}() is left out of the plot")
    return NULL


@builtin("autoplot")
def autoplot(
    context: Context, object: Regression, which: Value | None = None, *, dots: LazyDots
) -> None:
    """A fit's diagnostic plots on one page, drawn at once by `plot`.

    > autoplot(lm(dist ~ speed, cars), which = 1:2)
    """
    for name, _ in dots:
        advise(f"autoplot() skips '{name}'")
    chosen = {} if which is None else {"which": which}
    count = 4 if which is None else max(len(which), 1)
    before = context.call("par", mfrow=doubles([(count + 1) // 2, min(count, 2)]))
    try:
        context.call("plot", context.value_of("object"), **chosen)
    finally:
        context.call("par", before)
