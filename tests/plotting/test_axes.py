"""Where a ggplot's axes end, and what their ticks say."""

import numpy as np
import pytest

from formula_repl import Session
from formula_repl.errors import RxError
from formula_repl.plotting.devices.screen import Screen
from formula_repl.runtime.console import Console

POINTS = "ggplot(data.frame(x = c(0, 10), y = c(10, 1000)), aes(x, y)) + geom_point()"


def panel_of(code):
    figures, screen = [], Screen()
    screen.show = figures.append
    Session(Console(screen)).run(code)
    figures[0].draw_without_rendering()
    return figures[0].axes[0]


@pytest.mark.parametrize(
    ("more", "ends"),
    [
        ("coord_trans(y = 'log10', ylim = c(1, 100), expand = FALSE)", (0, 2)),
        ("coord_trans(y = 'sqrt', ylim = c(NA, 400), expand = FALSE)", (10**0.5, 20)),
        ("scale_y_log10() + coord_trans(ylim = c(1, 100), expand = FALSE)", (0, 2)),
        ("scale_y_log10() + coord_cartesian(ylim = c(NA, 100), expand = FALSE)", (1, 2)),
        ("scale_y_log10(limits = c(1, NA), expand = c(0, 0))", (0, 3)),
    ],
)
def test_limits_are_in_the_datas_units(more, ends):
    assert panel_of(f"{POINTS} + {more}").get_ylim() == pytest.approx(ends)


def test_a_second_axis_marks_the_converted_values_within_the_page():
    axis = "sec_axis(~ . * 9 / 5 + 32, 'F', breaks = c(41, 50, 200))"
    [second] = panel_of(f"{POINTS} + scale_x_continuous(sec.axis = {axis})").child_axes
    assert np.array(second.get_xticks()) == pytest.approx([5, 10])
    assert [label.get_text() for label in second.get_xticklabels()] == ["41", "50"]
    assert second.get_xlabel() == "F"
    assert second.get_tightbbox().y1 < second.figure.bbox.height


def test_a_second_axis_must_be_monotonic():
    with pytest.raises(RxError, match="only rise, or only fall"):
        panel_of(f"{POINTS} + scale_x_continuous(sec.axis = sec_axis(~ (. - 5)^2))")
