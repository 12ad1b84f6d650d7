"""Make a ggplot interactive."""

from dataclasses import replace

from formula_repl.errors import RxError
from formula_repl.library.ggplot2.host import PlotHost, Plots, finished
from formula_repl.library.plotly.plot_ly import resolved, with_trace
from formula_repl.plotting.ggplot.arguments import Arguments
from formula_repl.plotting.ggplot.spec import Component, Plot, standard_name
from formula_repl.plotting.plotly.page import Interactive
from formula_repl.plotting.plotly.traces import as_json
from formula_repl.runtime.builtins.converters import Dots, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context


@builtin("ggplotly")
def ggplotly(
    context: Context,
    p: Plot | None = None,
    width: float | None = None,
    height: float | None = None,
    tooltip: Strings | None = None,
    *,
    dots: Dots,
) -> Interactive:
    """A ggplot with zooming and tooltips. tooltip names the aesthetics that these show.

    > live <- ggplotly(ggplot(cars, aes(speed, dist)) + geom_point(), tooltip = "y")
    > class(live)
    [1] "plotly"     "htmlwidget"
    """
    if (p := p or context.state(Plots).latest) is None:
        raise RxError("there is no plot to make interactive")
    from formula_repl.plotting.ggplot.interactive import to_plotly

    Arguments(Component("ggplotly", dots.named)).finish()
    wanted = ["all"] if tooltip is None else [*tooltip, *map(standard_name, tooltip)]
    figure = to_plotly(finished(context, p), PlotHost(context), wanted)
    return figure.with_layout({k: v for k, v in (("width", width), ("height", height)) if v})


@builtin("print.plotly")
def print_plotly(context: Context, x: Interactive) -> Invisible:
    """Show an interactive plot. A script writes it as a page that works offline."""
    shown = with_trace(context, x, x.shared) if x.shared and not x.traces else x
    context.console.screen.show_widget(shown.to_widget())
    return Invisible(x)


@builtin("layout.plotly")
def layout(context: Context, p: Interactive, dots: Dots) -> Interactive:
    """Change an interactive plot's title, axes or legend, by plotly's names for them.

    > live <- plotly::layout(ggplotly(ggplot(cars, aes(speed, dist))), title = "Braking")
    """
    changes = {name: as_json(resolved(context, v, p.data)) for name, v in dots.named.items()}
    return p.with_layout(changes)


@builtin("config")
def config(p: Interactive, dots: Dots) -> Interactive:
    """Change how an interactive plot behaves, by plotly's names for the options.

    > live <- config(ggplotly(ggplot(cars, aes(speed, dist))), displayModeBar = FALSE)
    """
    changes = {name: as_json(value) for name, value in dots.named.items()}
    return replace(p, config={**p.config, **changes})
