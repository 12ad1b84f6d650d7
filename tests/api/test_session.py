import copy
import pickle
from datetime import date
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from formula_repl import Fit, RxError, Session, glm, lm


@pytest.fixture
def points():
    """y = 0.5 + 1.4 x by least squares, with residuals 0.1, -0.3, 0.3, -0.1."""
    return pd.DataFrame({"x": [1, 2, 3, 4], "y": [2.0, 3.0, 5.0, 6.0]}, index=[10, 30, 20, 40])


def test_a_fit_has_its_numbers_on_the_frames_index(points):
    fit = lm("y ~ x", data=points)
    assert fit.coefficients.to_dict() == pytest.approx({"(Intercept)": 0.5, "x": 1.4})
    assert fit.residuals.to_dict() == pytest.approx({10: 0.1, 30: -0.3, 20: 0.3, 40: -0.1})
    assert fit.fitted.index.equals(points.index)
    assert fit.r_squared == pytest.approx(float(Fraction(49, 50)))
    assert fit.predict(x=10).tolist() == pytest.approx([14.5])
    assert list(fit.predict(points, interval="confidence")) == ["fit", "lwr", "upr"]
    assert fit.predict(points).index.equals(points.index)
    assert "Multiple R-squared:   0.98" in str(fit.summary())
    assert fit.summary().coefficients.loc["x", "Estimate"] == pytest.approx(1.4)


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(4),
        pd.Index(list("aabb")),
        pd.date_range("2025-01-01", periods=4),
        pd.MultiIndex.from_product([["a", "b"], [1, 2]]),
    ],
)
def test_residuals_keep_any_index_when_rows_are_dropped(points, index):
    data = points.set_axis(index).assign(y=[2.0, np.nan, 5.0, 6.0])
    assert lm("y ~ x", data).residuals.index.equals(index[[0, 2, 3]])
    assert lm("y ~ x", data, na_action="na.exclude").residuals.index.equals(index)


def test_a_session_fit_is_the_same_type(points, capsys):
    session = Session(d=points)
    session.run("m <- lm(y ~ x, data = d[d$x > 1, ]); nobs(m)")
    assert capsys.readouterr().out == "[1] 3\n"
    assert type(session["m"]) is type(lm("y ~ x", points)) is Fit
    assert session["m"].residuals.index.tolist() == [30, 20, 40]


def test_weights_as_code_as_an_array_and_as_a_series_in_another_order(points):
    by_code = lm("y ~ x", points, weights="x").coefficients
    assert by_code.tolist() == pytest.approx([0.5, 1.4], abs=0.2)
    assert by_code.equals(lm("y ~ x", points, weights=np.arange(1, 5)).coefficients)
    assert by_code.equals(lm("y ~ x", points, weights=points.x.sort_index()).coefficients)


def test_results_convert_by_shape():
    session = Session()
    assert session.eval("1 + 1") == 2.0
    assert type(session.eval("2L")) is int
    assert session.eval("'a'") == "a"
    assert session.eval("TRUE") is True
    assert session.eval("NULL") is None
    assert session.eval("NA") is None
    assert session.eval("c(a = 1)").to_dict() == {"a": 1.0}
    assert session.eval("list(a = 1, b = 'x')") == {"a": 1.0, "b": "x"}
    assert session.eval("head(mtcars, 2)").index.tolist() == ["Mazda RX4", "Mazda RX4 Wag"]


def test_columns_survive_the_round_trip():
    table = pd.DataFrame(
        {
            "count": pd.array([1, None, 3], dtype="Int64"),
            "flag": pd.array([True, None, False], dtype="boolean"),
            "plain": [True, False, True],
            "text": ["None", None, "NA"],
            "size": pd.Categorical(["s", None, "l"], ["s", "m", "l"], ordered=True),
            "real": [0.5, np.nan, np.inf],
        }
    )
    session = Session(d=table)
    pd.testing.assert_frame_equal(session["d"], table)
    assert session.eval("sum(is.na(d))") == 5
    assert session.eval("levels(d$size)").tolist() == ["s", "m", "l"]


def test_dates_and_large_integers():
    session = Session(
        d=pd.DataFrame(
            {
                "day": pd.to_datetime(["1970-01-11", None]),
                "plain": [date(1970, 1, 3), date(1969, 12, 31)],
                "moment": pd.to_datetime(["1970-01-01 01:00:30", "1970-01-02 00:00:00"]),
                "big": [2**40, 1],
            }
        )
    )
    assert session.eval("class(d$day)") == "Date"
    assert session.eval("as.numeric(d$plain)").tolist() == [2, -1]
    assert session.eval("as.numeric(d$moment)").tolist() == [3630, 86400]
    assert session.eval("d$big[1]") == 2**40
    assert session["d"].day.tolist() == [pd.Timestamp("1970-01-11"), pd.NaT]


def test_neither_side_can_change_the_other(points):
    original = points.copy()
    session = Session(d=points)
    session.run("d$y[1] <- 0; d$y[2] <- 0; e <- d")
    pd.testing.assert_frame_equal(points, original)
    session["d"] = points
    points.iloc[0, 1] = -1
    handed_out = session["d"]
    handed_out.iloc[1, 1] = -1
    assert session["d"].y.tolist() == original.y.tolist()


def test_sessions_share_nothing(capsys):
    Session().run("x <- 1; cars$speed[1] <- 99; `+` <- function(a, b) 0; pi <<- 3")
    other = Session()
    assert "x" not in other
    assert other.eval("cars$speed[1] + floor(pi * 100)") == 318


@pytest.mark.parametrize(
    "code",
    ["1 +", "nothing", "stop('no')", "f <- function() f(); f()", "break", "lm(y ~ x)", "q()"],
)
def test_every_failure_is_an_r_error(code):
    session = Session(kept=1)
    with pytest.raises(RxError):
        session.run(code)
    assert session["kept"] == 1


@pytest.mark.parametrize("seed", range(10))
def test_residuals_are_orthogonal_to_the_design(seed):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(60, 3)), columns=["y", "a", "b"])
    data = data.assign(g=rng.choice(list("pqr"), 60), w=rng.uniform(0.5, 2, 60))
    terms = rng.choice(["a", "b", "g", "a:g", "I(b^2)", "a:b", "poly(a, 2)", "0"], 3, replace=False)
    session = Session(d=data)
    session.run(f"m <- lm(y ~ {' + '.join(terms)}, d, weights = w)")
    design, residuals = session.eval("model.matrix(m)"), session["m"].residuals
    assert np.abs(design.T.to_numpy() @ (residuals * data.w).to_numpy()).max() < 1e-10


@pytest.mark.parametrize("rows", [[0, 1, 2], [1, 1, 0, 1], pd.Index([10, 30, 20])])
def test_a_subset_of_numbers_is_refused(points, rows):
    with pytest.raises(RxError, match="True or False for each row"):
        lm("y ~ x", points, subset=rows)


def test_a_fit_can_be_copied_and_pickled(points):
    fit = lm("y ~ x", points)
    assert copy.deepcopy([fit])[0].coefficients["x"] == pytest.approx(1.4)
    for result in (fit, fit.summary()):
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


def test_a_glm_has_no_r_squared(points):
    with pytest.raises(RxError, match="no R-squared"):
        _ = glm("y ~ x", points, family="poisson").r_squared


def test_a_fit_from_python_can_be_refitted_in_a_session(points):
    flat = lm("y ~ 1", points, weights=[2, 2, 2, 2], na_action="na.exclude")
    session = Session(flat=flat, data=points.assign(y=points.y * 2))
    assert session.eval("coef(update(flat, . ~ x))[['x']]") == pytest.approx(1.4)
    assert session.eval("coef(step(flat, ~ x, trace = 0))[['x']]") == pytest.approx(1.4)
    assert session.eval("coef(update(flat, . ~ x, data = data))[['x']]") == pytest.approx(2.8)


def test_anova_takes_the_same_rows_in_another_order_but_no_others(points):
    session = Session(d=points.reset_index(drop=True))
    session.run("flat <- lm(y ~ 1, d); e <- data.frame(x = d$x, y = c(1, 5, 7, 8))")
    assert session.eval("anova(flat, lm(y ~ x, d[4:1, ]))$F[2]") == pytest.approx(98)
    with pytest.raises(RxError, match="different rows"):
        session.run("anova(flat, lm(y ~ x, e[4:1, ]))")
    with pytest.raises(RxError, match="same order"):
        session.run("anova(glm(y ~ 1, poisson, d), glm(y ~ x, poisson, d[4:1, ]), test = 'Rao')")


def test_a_method_from_python_is_found_for_plain_vectors():
    session = Session()
    assert session.eval("average <- function() mean(c(1, 2)); average()") == 1.5
    session["mean.numeric"] = lambda x: 7
    assert session.eval("average()") == 7
