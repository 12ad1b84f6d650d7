"""What base graphics put on the page, read back from the figures."""

import numpy as np
import pytest
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.image import imread
from matplotlib.mathtext import MathTextParser

from formula_repl import RxError, Session
from formula_repl.plotting.devices.saving import save_figure
from formula_repl.plotting.devices.screen import Screen
from formula_repl.plotting.labels import math_text
from formula_repl.runtime.console import Console
from formula_repl.syntax.parser import parse


class Gallery(Screen):
    def __init__(self):
        self.figures = []

    def show(self, figure):
        self.figures.append(figure)


def pages(code):
    gallery = Gallery()
    with Session(Console(gallery)) as session:
        session.run(code)
    return gallery.figures


def texts(axes):
    return [text.get_text() for text in axes.texts]


def point_sets(axes):
    return [marks for marks in axes.collections if isinstance(marks, PathCollection)]


def test_a_full_layout_starts_another_page():
    figures = pages("par(mfrow = c(1, 2)); for (i in 1:3) plot(cars)")
    assert [len(figure.axes) for figure in figures] == [2, 1]


def test_a_formula_takes_colours_from_the_data_and_subsets_them():
    (figure,) = pages("""
        d <- data.frame(x = 1:4, y = c(5, 6, 7, 8), shade = c("red", "blue", "green", "white"))
        plot(y ~ x, d, col = shade, subset = x %% 2 == 1)
    """)
    (marks,) = point_sets(figure.axes[0])
    assert marks.get_offsets().tolist() == [[1, 5], [3, 7]]
    assert marks.get_edgecolor().tolist() == [[1, 0, 0, 1], [0, 1, 0, 1]]
    assert {"x", "y"} <= set(texts(figure.axes[0]))


def test_abline_draws_the_fit():
    (figure,) = pages("x <- 1:4; y <- 3 + 2 * x; plot(x, y); abline(lm(y ~ x))")
    x, y = figure.axes[0].lines[0].get_data()
    assert y == pytest.approx(3 + 2 * x)


def test_the_diagnostic_plots_name_the_rows_that_r_does():
    (figure,) = pages("par(mfrow = c(2, 3)); plot(lm(mpg ~ wt + hp, mtcars), which = 1:6)")
    largest_residuals = {"Chrysler Imperial", "Toyota Corolla", "Fiat 128"}
    most_influential = {"Chrysler Imperial", "Toyota Corolla", "Maserati Bora"}
    named = [set(texts(axes)) & (largest_residuals | most_influential) for axes in figure.axes]
    assert named == [largest_residuals] * 3 + [most_influential] * 3


def test_cooks_contour_is_where_the_distance_is_a_half():
    (figure,) = pages("plot(lm(dist ~ speed, cars), which = 5)")
    hat, scaled = figure.axes[0].lines[0].get_data()
    assert scaled**2 * hat / (1 - hat) / 2 == pytest.approx(np.full(len(hat), 0.5))


def test_pairs_has_labelled_axes_inside_the_page():
    (figure,) = pages("pairs(trees)")
    assert len(figure.axes) == 9
    assert min(axes.get_position().x0 for axes in figure.axes) > 0.05


def test_hidden_points_are_left_out_but_a_lone_one_is_kept():
    (figure,) = pages("x <- c(rep(0, 50000), 1, rep(0, 50000)); plot(x, x)")
    assert point_sets(figure.axes[0])[0].get_offsets().tolist() == [[1, 1], [0, 0]]


@pytest.mark.parametrize(
    "code",
    [
        "hat(beta)[1] %+-% frac(s, sqrt(n))",
        r"""paste("$5 \\ {a}_%#^ 'é\"", R^2, "")""",
        'x[i]^2 ~ ""^3 * a^b^c * a[b][c] * x[]',
        "sum(x[i], i == 1, n) ~ bold(f(a, Delta)) ~ (~a)^2 ~ phantom(0)^2",
    ],
)
def test_plotmath_is_valid_mathtext(code):
    assert MathTextParser("path").parse(math_text(parse(code)[0])).width > 0


def test_an_image_has_the_pixels_asked_for():
    pages('png("a.png", 5, 2, units = "in", res = 60, bg = "red"); plot.new()')
    pixels = imread("a.png")
    assert pixels.shape[:2] == (120, 300)
    assert pixels[0, 0].tolist() == [1, 0, 0, 1]


def test_a_failed_save_leaves_the_old_file(scratch_folder):
    (scratch_folder / "a.svg").write_text("old")
    figure = Figure()
    figure.text(0, 0, r"$\unknown$")
    with pytest.raises(ValueError, match="unknown"):
        save_figure(figure, "a.svg")
    assert [file.read_text() for file in scratch_folder.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ('png("nowhere/a.png")', "there is no folder 'nowhere'"),
        ('png("a.png", 800, 600, units = "in")', "57600 by 43200 pixels"),
        ("plot(1:3, 1:4)", "lengths differ"),
        ("plot(c(NA, NA))", "need finite 'ylim'"),
        ("lowess(c(1, 2, NA), 1:3)", "missing"),
    ],
)
def test_bad_input_names_its_cause(code, cause):
    with pytest.raises(RxError, match=cause):
        pages(code)


def test_boxes_on_their_side_have_the_response_below():
    (figure,) = pages("plot(weight ~ group, PlantGrowth, horizontal = TRUE)")
    assert (figure.axes[0].get_xlabel(), figure.axes[0].get_ylabel()) == ("weight", "group")


@pytest.mark.parametrize(("xpd", "is_shown"), [("FALSE", False), ("NA", True)])
def test_a_title_beyond_the_margin_stays_off_the_next_plot(xpd, is_shown):
    (figure,) = pages(f"par(mfrow = c(2, 1), mar = rep(2, 4), xpd = {xpd}); plot(cars)")
    assert ("speed" in texts(figure.axes[0])) == is_shown


def test_crowded_numbers_on_an_axis_are_thinned():
    (figure,) = pages("pairs(iris[1:4])")
    written = {text for axes in figure.axes for text in texts(axes)}
    assert {"4.5", "5.5", "6.5", "7.5"} <= written
    assert "5.0" not in written


def test_each_bar_and_its_key_have_their_own_shading():
    (figure,) = pages("""
        barplot(cbind(c(a = 1, b = 2)), beside = TRUE, density = c(5, 10), angle = c(45, 90),
                legend.text = TRUE)
    """)
    hatches = [shapes.get_hatch() for shapes in figure.axes[0].collections]
    assert list(filter(None, hatches)) == ["/", "||", "/", "||"]
