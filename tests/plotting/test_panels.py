"""Pictures of several panels or tiles, by the shapes that they draw."""

import json
import re

import numpy as np
import pytest
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.colors import to_hex
from matplotlib.lines import Line2D
from matplotlib.text import Text

from formula_repl import Session
from formula_repl.errors import RxError
from formula_repl.plotting.devices.screen import Screen
from formula_repl.runtime.console import Console


def shown(code):
    found, screen = [], Screen()
    screen.show = screen.show_widget = found.append
    Session(Console(screen)).run(code)
    return found[-1]


def texts(artist):
    return [text.get_text() for text in artist.findobj(Text) if text.get_visible()]


def test_a_mosaics_tiles_have_the_counts_areas_and_their_levels_colours():
    figure = shown("mosaicplot(array(1:8, c(2, 2, 2)), color = c('red', 'blue'), off = 0)")
    [tiles] = figure.findobj(PolyCollection)
    areas = np.array([path.get_extents().size.prod() for path in tiles.get_paths()])
    assert 36 * areas / areas.sum() == pytest.approx([1, 5, 3, 7, 2, 6, 4, 8])
    assert list(map(to_hex, tiles.get_facecolor())) == ["#ff0000", "#0000ff"] * 4


def test_a_mosaic_of_a_formula_counts_the_chosen_rows():
    figure = shown("mosaicplot(~ am + vs, mtcars, subset = cyl == 4, off = 0)")
    tiles, _empty = figure.findobj(PolyCollection)
    areas = np.array([path.get_extents().size.prod() for path in tiles.get_paths()])
    assert 11 * areas / areas.sum() == pytest.approx([3, 1, 7])


def test_xyplot_slices_the_rows_and_joins_group_means():
    figure = shown(
        "d <- data.frame(x = c(1, 1, 2, 1, 2), y = c(1, 3, 5, 7, 9), g = c(2, 2, 2, 1, 1))\n"
        "xyplot(y ~ x | g, d, type = c('p', 'a'))"
    )
    points = [axes.findobj(PathCollection)[0].get_offsets()[:, 1] for axes in figure.axes]
    assert [list(own) for own in points] == [[7, 9], [1, 3, 5]]
    [means] = [a for a in figure.axes[1].get_children() if isinstance(a, Line2D)]
    assert list(means.get_ydata()) == [2, 5]


def test_a_panel_function_is_given_the_rows_of_its_points(capsys):
    shown(
        "xyplot(mpg ~ wt | am, mtcars, subset = cyl == 6, panel = \\(subscripts) print(subscripts))"
    )
    assert capsys.readouterr().out == "[1]  4  6 10 11\n[1]  1  2 30\n"


def test_ggpairs_correlates_only_numbers():
    found = texts(shown("ggpairs(iris, aes(colour = Species), columns = 3:5)"))
    assert [text for text in found if text.startswith("Corr")] == ["Corr: 0.963***"]
    assert "setosa: 0.332*" in found
    with pytest.raises(RxError, match="'id' has more than 15 levels"):
        shown("ggpairs(data.frame(id = letters, x = 1:26))")
    assert shown("ggpairs(data.frame(id = letters, x = 1:26), cardinality_threshold = NULL)").axes


def test_each_frame_of_an_animation_has_its_own_points():
    body = shown(
        "plot_ly(x = 1:3, y = 4:6, frame = c(10, 9, 10), color = c('a', 'a', 'b')) |>\n"
        "  animation_opts(frame = 777)"
    ).body
    start = re.search(r"addFrames\('[^']*', ", body).end()
    frames, _ = json.JSONDecoder().raw_decode(body, start)
    assert [frame["name"] for frame in frames] == ["9", "10"]
    assert [[trace["y"] for trace in frame["data"]] for frame in frames] == [
        [[5], [None]],
        [[4], [6]],
    ]
    assert re.search(r'"duration": ?777', body)
