"""What the data-frame verbs refuse, and what a script cannot show."""

import re

import numpy as np
import pytest

from formula_repl import RxError, Session
from formula_repl.values.frame_build import matrix_as_frame
from formula_repl.values.matrix import matrix


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("filter(mtcars, cyl = 4)", "cyl == value"),
        ("subset(mtcars, cyl = 4)", "unused argument"),
        ("filter(mtcars, mpg)", "TRUE or FALSE for each row"),
        ("select(mtcars, mgp)", "no column named 'mgp'"),
        ("select(mtcars, length)", "no column named 'length'"),
        ("select(mtcars, where(mean))", "must give TRUE or FALSE"),
        ("mutate(cars, z = 1:2)", "50 values or one, not 2"),
        ("summarise(cars, range(dist))", "reframe()"),
        ("n()", "only inside a verb"),
        ("if_else(c(TRUE, FALSE), 1, 'a')", "cannot combine numbers with text"),
        ("left_join(cars, tibble(speed = '4'), by = 'speed')", "cannot combine"),
        ("left_join(cars, cars, 'speed', relationship = 'many-to-one')", "not many-to-one"),
        ("pivot_wider(warpbreaks, names_from = wool, values_from = breaks)", "values_fn"),
        ("merge(cars, women, by = 'speed')", "valid column"),
        ("table(1:1e5, 1:1e5, 1:1e5)", "memory"),
        ("merge(data.frame(k = rep(1, 1e6)), data.frame(k = rep(1, 1e6)), 'k')", "memory"),
    ],
)
def test_a_mistake_is_named(code, cause):
    with pytest.raises(RxError, match=re.escape(cause)):
        Session().run(code)


def test_a_matrix_becomes_a_frame_without_a_copy():
    cells = matrix(np.arange(6.0).reshape(3, 2))
    columns = matrix_as_frame(cells).columns
    assert [np.shares_memory(column.data, cells.data) for column in columns] == [True, True]


def test_groups_follow_a_changed_key(printed):
    code = "g <- group_by(mtcars, cyl); g$cyl <- g$cyl > 4; names(g)[2] <- 'big'; count(g)$n"
    assert printed(code) == "[1] 11 21\n"
