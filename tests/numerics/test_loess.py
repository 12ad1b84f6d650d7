"""Properties of loess that hold by derivation. tests/scripts/smoothing has R's numbers."""

import numpy as np
import pytest

from formula_repl.errors import RxError
from formula_repl.numerics.smoothing.loess.fit import fit_loess
from formula_repl.numerics.smoothing.loess.options import LoessOptions


@pytest.mark.parametrize("predictors", [1, 2])
def test_a_quadratic_is_reproduced(predictors):
    x = np.random.default_rng(1).uniform(size=(80, predictors))
    y = 1 + x[:, 0] ** 2 - 3 * x[:, -1]
    assert fit_loess(x, y, None, LoessOptions(0.5, 2, "symmetric")).fitted == pytest.approx(y)


def test_a_neighbourhood_of_ties_takes_their_mean():
    x, y = np.repeat([1.0, 2.0], 4), np.arange(8.0)
    fit = fit_loess(x, y, None, LoessOptions(0.4, 1, "gaussian", "direct"))
    assert fit.fitted == pytest.approx(np.repeat([1.5, 5.5], 4))


def test_tiny_samples_give_a_finite_fit_or_a_clear_error():
    random, fits = np.random.default_rng(2), 0
    for _ in range(150):
        n, predictors = random.integers(1, 7), random.integers(1, 3)
        x, y, weights = (random.integers(0, 4, s) * 1.0 for s in ((n, predictors), n, n))
        options = LoessOptions(random.choice([0.5, 1, 3]), random.integers(3), "symmetric")
        try:
            with np.errstate(all="ignore"):
                fit = fit_loess(x, y, weights, options)
                found = fit.predict(x, with_errors=True)
        except RxError:
            continue
        fits += 1
        assert np.isfinite(fit.fitted).all()
        assert found.values == pytest.approx(fit.fitted)
    assert fits > 50
