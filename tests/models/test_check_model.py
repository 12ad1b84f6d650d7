"""`check_model` picks the pictures that suit a fit."""

import numpy as np
import pytest

from formula_repl import Session
from formula_repl.models.diagnostics.binned import binned_residuals


@pytest.mark.parametrize(
    ("fit", "expected"),
    [
        ("lm(mpg ~ wt + hp, mtcars)", "Pre Lin Hom Inf Col Nor"),
        ("glm(am ~ wt, binomial, mtcars)", "Pre Bin Inf"),
        ("lmer(uptake ~ log(conc) + (1 | Plant), CO2)", "Pre Lin Hom Nor Nor"),
        ("nls(mpg ~ a + b / wt, mtcars, list(a = 1, b = 10))", "Lin Hom Nor"),
    ],
)
def test_the_checks_suit_the_fit(fit, expected):
    titles = Session().eval(f"substr(sapply(check_model({fit}), `[[`, 'title'), 1, 3)")
    assert list(titles) == expected.split()


def test_drawing_leaves_the_layout_and_the_random_stream_alone():
    session = Session()
    session.run("set.seed(1); png('p.png'); print(check_model(lm(dist ~ speed, cars)))")
    assert list(session.eval("par('mfrow')")) == [1, 1]
    assert session.eval("runif(1)") == pytest.approx(0.2655087)


def test_binned_residuals_are_means_of_equal_shares():
    fitted = np.array([0.1, 0.2, 0.6, 0.8])
    bins = binned_residuals(fitted, np.array([0, 1, 1, 1]) - fitted)
    np.testing.assert_allclose(bins, [[0.15, 0.7], [0.35, 0.3], 0.98 * np.sqrt([0.25, 0.4])])
