import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PolyCollection

from formula_repl import RxError, Session, lm

VIEWS = ["fit", "residuals", "sse", "ssr", "ssto", "r2", "mse"]
FITS = [
    "lm(mpg ~ wt, mtcars)",
    "lm(mpg ~ wt + factor(cyl), mtcars, weights = hp * am + vs)",
    "lm(mpg ~ 0 + wt, mtcars)",
    "lm(mpg ~ wt + offset(qsec), mtcars)",
    "lm(Ozone ~ poly(Wind, 2), airquality, na.action = na.exclude)",
]


def fitted(code):
    return Session().eval(code)


@pytest.mark.parametrize("code", FITS)
def test_the_sums_agree_with_the_summary(code):
    fit = fitted(code)
    statistic, df_model, df_residual = fit.summary()["fstatistic"]
    assert fit.ssr / fit.ssto == pytest.approx(fit.r_squared)
    assert fit.ssr / df_model / (fit.sse / df_residual) == pytest.approx(statistic)
    assert fit.sse / df_residual == pytest.approx(fit.sigma**2)


def test_measures_of_a_fit_worked_by_hand():
    """y = 0.5 + 1.4 x, with residuals 0.1, -0.3, 0.3, -0.1 and leverages 0.7, 0.3, 0.3, 0.7."""
    data = pd.DataFrame({"x": [1, 2, 3, 4], "y": [2.0, 3.0, 5.0, 6.0]})
    fit = lm("y ~ x", data)
    assert (fit.sse, fit.ssr, fit.ssto, fit.mse()) == pytest.approx((0.2, 9.8, 10, 0.05))
    assert fit.rmse(pd.DataFrame({"x": [0, 10, 5], "y": [3.5, 10.5, None]})) == pytest.approx(
        12.5**0.5
    )
    table = fit.compare(lm("y ~ 1", data))
    assert table.index.tolist() == ["y ~ x", "y ~ 1"]
    assert table.loo_rmse.iloc[0] == pytest.approx((((1 / 3) ** 2 + (3 / 7) ** 2) / 2) ** 0.5)


def test_the_residual_checks_match_lmtest():
    text = fitted("lm(HighTemp ~ LowTemp, weather)").explain()
    assert "Curvature: none detected (Ramsey's RESET test, p = 0.117)" in text
    assert "Uneven spread: none detected (Breusch-Pagan test, p = 0.6)" in text


@pytest.mark.parametrize(
    "code",
    [
        *FITS,
        "lm(mpg ~ 1, mtcars)",
        "lm(mpg ~ ., mtcars)",
        "lm(weight ~ group, PlantGrowth)",
        "lm(c(1, 3) ~ c(1, 2))",
        "lm(I(2 * speed) ~ speed, cars)",
        "lm(rep(2, 50) ~ speed, cars)",
    ],
)
def test_explain_fits_a_page_for_any_fit(code):
    lines = fitted(code).explain().splitlines()
    assert len(lines) <= 66
    assert max(map(len, lines)) <= 80
    assert not any("NaN" in line or "nan" in line for line in lines)
    assert sum(line.startswith(("Curvature: ", "Uneven spread: ")) for line in lines) == 2


def test_a_share_of_the_mean_needs_a_response_that_is_not_negative():
    assert "RMSE / mean" not in fitted("lm(I(mpg - 20) ~ wt, mtcars)").explain()


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        ("lm(log(mpg) ~ wt, mtcars)", "responses differ"),
        ("lm(mpg ~ wt, mtcars[-1, ])", "different rows"),
        ("lm(mpg ~ wt, mtcars, weights = hp)", "weights differ"),
        ("mtcars", "must be a fitted model"),
    ],
)
def test_compare_refuses_unlike_fits(other, reason):
    with pytest.raises(RxError, match=reason):
        Session().run(f"compare(lm(mpg ~ wt, mtcars), {other})")


@pytest.mark.parametrize("view", VIEWS)
def test_each_picture_has_the_right_x_axis(view):
    labels = [fitted(code).plot(view).axes[0].get_xlabel() for code in (FITS[1], FITS[4])]
    assert labels == ["Fitted mpg", "Wind"]


def test_the_squares_are_square_on_the_page():
    figure = fitted("lm(mpg ~ weight, Auto)").plot("mse")
    figure.draw_without_rendering()
    (squares,) = (c for c in figure.axes[0].collections if isinstance(c, PolyCollection))
    sizes = [p.get_extents(figure.axes[0].transData).size for p in squares.get_paths()]
    sizes.append(figure.axes[1].patches[0].get_window_extent().size)
    np.testing.assert_allclose(*np.transpose(sizes), rtol=1e-6)
