"""What ggplots draw, and what they must never do. tests/scripts/ggplot2 checks their numbers."""

import json
import subprocess
import sys

import pytest
from matplotlib import pyplot
from matplotlib.lines import Line2D
from matplotlib.offsetbox import DrawingArea
from matplotlib.text import Text
from PIL import Image

from formula_repl import RxError, Session
from formula_repl.plotting.devices.screen import Screen
from formula_repl.runtime.console import Console

SCATTER = "ggplot(mtcars, aes(wt, mpg)) + geom_point()"
HOSTILE = "</script><img src=x onerror=alert(1)> $a$"


class Recorder(Screen):
    def show(self, figure):
        figure.draw_without_rendering()
        self.shown = figure

    def show_widget(self, widget):
        self.shown = widget


def shown(code):
    screen = Recorder()
    Session(Console(screen=screen)).run(code)
    return screen.shown


def words(figure):
    return {text.get_text() for text in figure.findobj(Text) if text.get_visible()}


def plotly_parts(widget):
    """The traces and the layout that the page hands to plotly."""
    decoder, rest = json.JSONDecoder(), widget.body.partition("Plotly.newPlot(")[2]
    parts = []
    for _ in range(3):
        rest = rest.lstrip(", \n")
        part, end = decoder.raw_decode(rest)
        parts.append(part)
        rest = rest[end:]
    return parts[1:]


def test_building_a_plot_loads_nothing_heavy():
    code = (
        "import sys, formula_repl\n"
        f"formula_repl.Session().run('p <- {SCATTER} + theme_bw() + xlim(0, 9)')\n"
        "assert not {'plotnine', 'matplotlib', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_titles_and_levels_are_plain_text(recwarn):
    figure = shown(
        """d <- data.frame(`unit price` = 1:2, tag = c("$a$", "b"), check.names = FALSE)
        ggplot(d, aes(`unit price`, tag, colour = tag)) + geom_text(aes(label = tag)) +
          facet_wrap(~ tag, labeller = label_both) + scale_colour_discrete("Tags") +
          labs(title = "$5 to $10", y = NULL)"""
    )
    assert {r"\$5 to \$10", r"\$a\$", r"tag: \$a\$", "unit price", "Tags"} <= words(figure)
    assert "tag" not in words(figure)
    assert not pyplot.get_fignums()
    assert not recwarn.list


def test_no_text_reaches_python(scratch_folder):
    code = "open('ran', 'w')"
    figure = shown(
        f"""d <- data.frame(x = 1:3); d[["{code}"]] <- "{code}"
        ggplot(d, aes(x, `{code}`, colour = "{code}")) + geom_point(group = "{code}") +
          facet_wrap("{code}")"""
    )
    assert code in words(figure)
    assert not (scratch_folder / "ran").exists()


def test_bars_lie_on_their_side_when_y_is_the_category():
    figure = shown('ggplot(data.frame(k = "a", n = 7), aes(n, k)) + geom_col(width = 0.5)')
    (bar,) = figure.axes[0].collections[0].get_paths()
    assert bar.get_extents().get_points().tolist() == [[0, 0.75], [7, 1.25]]


def test_looks_never_stop_a_script(capsys):
    figure = shown(
        """ggplot(mtcars, aes(wt, mpg, fill = factor(am))) +
          geom_point(colour = "blurple", sparkle = 1) + scale_fill_brewer(palette = "Nope") +
          scale_y_log10(breaks = NULL) + theme(legend.position = "nowhere") + coord_polar()"""
    )
    assert len(figure.axes[0].collections[0].get_offsets()) == 32
    warnings = capsys.readouterr().err
    assert all(w in warnings for w in ("blurple", "sparkle", "Nope", "legend.position", "polar"))


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("ggplot(cars, aes(speed)) + geom_point()", r"geom_point\(\) needs the aesthetic y"),
        ("ggplot(cars, aes(speed, 1:3)) + geom_line()", "3 values, but the data has 50 rows"),
        ("ggplot(cars, aes(speed, dist)) + geom_bar()", "x or y, but not both"),
        ("ggplot(cars, aes(dist)) + geom_density(bounds = 0:1)", "does not support 'bounds'"),
        ("ggplot(iris, aes(Species)) + geom_bar() + xlim(0, 1)", "Discrete value"),
        (f"{SCATTER} + facet_wrap(~ nope)", "facet variable 'nope'"),
        (f"{SCATTER}\n+ geom_line()", "nothing on its left"),
        ("loess(mpg ~ factor(am), mtcars)", "must be numeric"),
    ],
)
def test_mistakes_are_named(code, message):
    with pytest.raises(RxError, match=message):
        shown(code)


def test_ggsave_takes_the_latest_plot_at_the_size_asked_for(scratch_folder):
    Session().run(f'p <- {SCATTER}; ggsave("a.png", width = 7.62, height = 5.08, units = "cm")')
    assert Image.open(scratch_folder / "a.png").size == (900, 600)


def test_grid_arrange_fills_rows_first():
    first, second, third = shown(f"p <- {SCATTER}; grid.arrange(p, p, p, ncol = 2)").axes
    assert first.get_position().x1 < 0.5 < second.get_position().x0
    assert third.get_position().y1 < 0.5 < first.get_position().y0


def test_ggplotly_gives_the_tooltips_asked_for():
    traces, layout = plotly_parts(
        shown(
            """p <- ggplot(weather, aes(LowTemp, HighTemp, colour = HighTemp, label = Day)) +
              geom_point() + labs(title = "SSE<br><sup>errors</sup>")
            ggplotly(p, tooltip = c("x", "label")) %>% layout(xaxis = list(title = "Low"))"""
        )
    )
    assert (traces[0]["x"][0], traces[0]["y"][0]) == (16, 28)
    assert traces[0]["hovertext"][0] == "LowTemp: 16<br>Day: 19"
    assert layout["title"]["text"] == "SSE<br><sup>errors</sup>"
    assert layout["xaxis"]["title"]["text"] == "Low"


def test_ggplotly_keeps_data_as_text_and_needs_no_network():
    widget = shown(
        f"""d <- data.frame(x = "{HOSTILE}", y = 1)
        ggplotly(ggplot(d, aes(x, y, colour = x, label = x, text = x)) + geom_text() +
          facet_wrap(~ x) + labs(title = d$x))"""
    )
    assert "<img" not in json.dumps(plotly_parts(widget))
    assert "$" not in json.dumps(plotly_parts(widget))
    assert "<img" not in widget.page().replace(widget.library, "")
    assert "<script src" not in widget.body


def test_ggplotly_lists_each_level_once_in_order():
    code = "ggplotly(ggplot(mtcars, aes(mpg, factor(am), fill = factor(cyl))) + geom_boxplot())"
    traces, _ = plotly_parts(shown(code))
    keys = [trace for trace in traces if trace["showlegend"]]
    assert [key["name"] for key in keys] == ["4", "6", "8"]
    assert keys[0]["fillcolor"] == "rgba(248,118,109,1)"


def legend_keys(code):
    """The lines and points in each key of the legend."""
    return [key.findobj(Line2D) for key in shown(code).findobj(DrawingArea)]


def test_a_layer_shows_only_in_the_keys_of_its_own_levels():
    keys = legend_keys(
        'ggplot(cars, aes(speed, dist)) + geom_point(aes(colour = "data")) +'
        ' geom_line(aes(colour = "path"))'
    )
    assert [[mark.get_marker() == "None" for mark in key] for key in keys] == [[False], [True]]


def test_larger_points_in_a_legend_leave_its_lines_alone():
    lines = "ggplot(mtcars, aes(wt, mpg, colour = factor(am))) + geom_line()"
    larger = " + guides(colour = guide_legend(override.aes = list(size = 5)))"
    usual, overridden = (legend_keys(code)[0][0] for code in (lines, lines + larger))
    assert overridden.get_linewidth() == usual.get_linewidth()


def test_a_title_that_fits_in_r_is_not_cut_off():
    title = "A rather long title about the ozone in New York over the summer of 1973"
    figure = shown(f'{SCATTER} + ggtitle("{title}")')
    (text,) = (text for text in figure.findobj(Text) if text.get_text() == title)
    assert text.get_window_extent().width / figure.dpi < 6.5


def test_dates_years_apart_are_labelled_by_year():
    figure = shown(
        'd <- data.frame(day = as.Date("2001-01-01") + 0:10 * 365, y = 0:10)\n'
        "ggplot(d, aes(day, y)) + geom_line()"
    )
    assert {"2002", "2010"} <= words(figure)


def test_plot_ly_shows_categories_as_text():
    traces, layout = plotly_parts(
        shown('g <- c("<b>$a$", "c"); plot_ly(x = g, y = 1:2, color = g, type = "bar")')
    )
    text = "&lt;b&gt;&#36;a&#36;"
    assert traces[0]["x"][0] == traces[0]["name"] == layout["xaxis"]["categoryarray"][0] == text


def test_inward_text_stays_inside_the_panel():
    figure = shown(
        'd <- data.frame(x = 1:2, name = c("the leftmost point", "the rightmost point"))\n'
        'ggplot(d, aes(x, x, label = name)) + geom_text(hjust = "inward")'
    )
    panel = figure.axes[0].bbox
    left, right = (text.get_window_extent() for text in figure.axes[0].texts)
    assert panel.x0 < left.x0 < right.x1 < panel.x1
