"""Stacking every x at once gives what plotnine's own stacking does."""

import numpy as np
import pandas as pd
import plotnine
import pytest

from formula_repl.plotting.ggplot.stacking import Filled, Stacked


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("ours", "theirs"), [(Stacked, plotnine.position_stack), (Filled, plotnine.position_fill)]
)
def test_stacks_are_plotnines(ours, theirs, sign, reverse):
    random = np.random.default_rng(1)
    y = sign * random.random(30)
    rows = pd.DataFrame({"x": random.integers(5, size=30), "group": random.integers(4, size=30)})
    rows = rows.assign(y=y, ymax=y)
    params = ours(0.3, reverse).setup_params(rows.assign(ymin=0))

    pd.testing.assert_frame_equal(
        ours.collide(rows.copy(), dict(params)), theirs.collide(rows.copy(), dict(params))
    )
