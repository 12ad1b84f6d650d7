"""Interactive plots, joined plots, mosaic's formulas and the guide."""

import json
import re
from pathlib import Path

import pytest
from matplotlib.image import imread

from formula_repl import RxError, Session
from formula_repl.plotting.devices.saving import NoScreen
from formula_repl.runtime.console import Console

ROWS = 'd <- data.frame(x = c(3, 1, 2, 4), y = c(6, 2, NA, 8), g = c("b", "a", "b", "<a>"))\n'


@pytest.fixture
def drawn():
    """The traces and the layout on the page of an interactive plot."""

    class Screen(NoScreen):
        def show_widget(self, widget):
            self.widget = widget

    def run(code):
        screen = Screen((7, 5))
        Session(Console(screen)).run(ROWS + code)
        text, read = screen.widget[1], json.JSONDecoder().raw_decode
        traces, end = read(text, text.index("[{", text.index("newPlot")))
        return traces, read(text, text.index("{", end))[0]

    return run


def test_the_guide_holds_the_code_that_is_tested():
    tests = Path(__file__).parents[1]
    guide = (tests.parent / "docs" / "guide.md").read_text(encoding="utf-8")
    code = "".join(re.findall(r"```r\n(.*?)```", guide, re.DOTALL))
    assert code == (tests / "scripts" / "course" / "guide.rx").read_text(encoding="utf-8")


def test_colour_splits_a_trace_and_its_names_stay_text(drawn):
    traces, layout = drawn("plot_ly(d, x = ~x, y = ~y, color = ~g)")
    assert {trace["name"]: (trace["x"], trace["y"]) for trace in traces} == {
        "&lt;a&gt;": ([4], [8]),
        "a": ([1], [2]),
        "b": ([3, 2], [6, None]),
    }
    assert layout["xaxis"]["title"]["text"] == "x"


def test_lines_are_sorted_and_inherit_from_the_plot(drawn):
    traces, _ = drawn("plot_ly(d, x = ~x) |> add_markers(y = ~y) |> add_lines(y = ~ 2 * x)")
    assert [trace["mode"] for trace in traces] == ["markers", "lines"]
    assert (traces[1]["x"], traces[1]["y"]) == ([1, 2, 3, 4], [2, 4, 6, 8])


def test_a_surface_has_a_row_for_each_y(drawn):
    traces, layout = drawn(
        'plot_ly(d, x = ~x, y = ~y, z = ~x, type = "scatter3d") |>'
        ' add_trace(x = 1:3, y = 1:2, z = matrix(1:6, 2), type = "surface") |>'
        ' layout(scene = list(zaxis = list(title = "Height")))'
    )
    assert traces[1]["z"] == [[1, 3, 5], [2, 4, 6]]
    assert [layout["scene"][f"{a}axis"]["title"]["text"] for a in "xz"] == ["x", "Height"]


def test_joined_plots_take_their_share_of_the_page(printed):
    printed(
        """
        block <- function(colour) ggplot() + theme_void() +
          theme(plot.background = element_rect(fill = colour))
        ggsave("p.png", (block("red") | block("green")) / block("blue"), width = 4, height = 4,
               dpi = 10)
        """
    )
    pixels = imread("p.png")[..., :3].argmax(axis=2)
    assert [pixels[10, 10], pixels[10, 30], pixels[30, 10], pixels[30, 30]] == [0, 1, 2, 2]


@pytest.mark.parametrize(
    ("code", "same"),
    [
        ("mean(mpg ~ am, data = mtcars)", "sapply(split(mtcars$mpg, mtcars$am), mean)"),
        ("max(~ mpg | am, data = mtcars)", "sapply(split(mtcars$mpg, mtcars$am), max)"),
        ("sd(~mpg, groups = am, data = mtcars)", "sapply(split(mtcars$mpg, mtcars$am), sd)"),
        ("cov(dist ~ speed, data = cars)", "cov(cars$dist, cars$speed)"),
        ("cor(dist ~ speed, data = cars)", "cor(cars$dist, cars$speed)"),
        ("median(~Ozone, data = airquality, na.rm = TRUE)", "31.5"),
        ("tally(~ cyl + am, data = mtcars)", "with(mtcars, table(cyl, am))"),
        (
            'tally(cyl ~ am, mtcars, format = "percent")',
            "100 * prop.table(with(mtcars, table(cyl, am)), 2)",
        ),
    ],
)
def test_formula_summaries(printed, code, same):
    assert printed(code) == printed(same)


def test_hosmer_lemeshow_by_hand(printed):
    # Each pair has one success, against 0.3, 1 and 1.7 expected: 2 * (0.49/0.3 + 0.49/1.7).
    found = printed("hoslem.test(c(0, 1, 0, 1, 0, 1), c(0.1, 0.2, 0.4, 0.6, 0.8, 0.9), g = 3)")
    assert "X-squared = 3.8431, df = 1, p-value = 0.04995" in found


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("regsubsets(mpg ~ wt + I(2 * wt), mtcars)", "follows from"),
        ('acast(mtcars, am ~ vs, value.var = "mpg")', "several rows"),
        ("plot_ly(x = 1:3, y = 1:2, type = 'bar')", "'y' has 2 values"),
        ("image(3:1, 1:3, diag(3))", "increasing"),
    ],
)
def test_refusals_name_the_cause(printed, code, cause):
    with pytest.raises(RxError, match=cause):
        printed(code)
