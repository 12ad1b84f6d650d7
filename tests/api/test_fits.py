"""The one-call functions and `Fit`. Expected numbers are R's, or those of the same R code here."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import formula_repl as rx
from formula_repl import RxError, RxWarning, Session

CALLS = {
    "lm": ("y ~ x + g", {}, "lm(y ~ x + g, d)"),
    "glm": ("hit ~ x + g", {"family": "binomial"}, "glm(hit ~ x + g, binomial, d)"),
    "lmer": ("y ~ x + g + (1 | id)", {"reml": False}, "lmer(y ~ x + g + (1 | id), d, FALSE)"),
    "glmer": (
        "hit ~ x + g + (1 | id)",
        {"family": "binomial"},
        "glmer(hit ~ x + g + (1 | id), d, binomial)",
    ),
    "feols": ("y ~ x + g | id", {"cluster": "id"}, "feols(y ~ x + g | id, d, cluster = ~ id)"),
    "fepois": ("count ~ x + g | id", {}, "fepois(count ~ x + g | id, d)"),
    "glm_nb": ("count ~ x + g", {}, "glm.nb(count ~ x + g, d)"),
    "polr": ("band ~ x + g", {"method": "probit"}, 'polr(band ~ x + g, d, method = "probit")'),
    "multinom": ("band ~ x + g", {}, "multinom(band ~ x + g, d, trace = FALSE)"),
    "coxph": ("Surv(time, hit) ~ x + g", {}, "coxph(Surv(time, hit) ~ x + g, d)"),
    "gam": ("y ~ s(x) + g", {"method": "REML"}, 'gam(y ~ s(x) + g, data = d, method = "REML")'),
}


@pytest.fixture(scope="module")
def table():
    random, count = np.random.default_rng(1), 150
    x, z, noise = random.normal(size=(3, count))
    rows = pd.DataFrame({"x": x, "z": z}, index=np.arange(count) * 2 + 5)
    rows["g"], rows["id"] = random.choice(list("abc"), count), random.integers(0, 10, count)
    rows["y"] = x + rows.id / 3 + noise
    rows["hit"], rows["band"] = rows.y > 1.5, pd.cut(rows.y, 3, labels=["low", "mid", "high"])
    rows["count"], rows["time"] = (
        random.negative_binomial(3, 0.5, count),
        random.exponential(size=count),
    )
    return rows


@pytest.fixture(scope="module")
def cars():
    return Session().eval("mtcars")


@pytest.mark.parametrize("name", CALLS)
def test_each_family_is_one_call_and_gives_the_one_fit(name, table):
    formula, options, code = CALLS[name]
    fit, twin = getattr(rx, name)(formula, table, **options), Session(d=table).eval(code)
    pd.testing.assert_series_equal(fit.coefficients, twin.coefficients)
    pd.testing.assert_frame_equal(fit.vcov(), twin.vcov())
    assert {"term", "estimate", "std.error"} <= set(fit.tidy()) or name == "gam"
    assert len(fit.glance()) == 1
    assert fit.aic < fit.bic
    assert len(fit.update(". ~ . + z").coefficients) > len(fit.coefficients)
    assert fit.predict(table.tail(1)).index.equals(table.index[-1:])
    assert fit.predict().index.equals(table.index)
    fit.save("fit.rds")
    for copy in rx.load("fit.rds"), pickle.loads(pickle.dumps(fit)):
        assert copy.predict(table).equals(fit.predict(table))


def test_robust_and_clustered_errors(cars):
    fit = rx.lm("mpg ~ wt", cars)
    assert fit.vcov("HC3").loc["wt", "wt"] == pytest.approx(0.5448011)
    for cluster in "cyl", ["cyl"], "~ cyl", cars.cyl[::-1], cars.cyl.to_numpy():
        assert fit.vcov(cluster=cluster).loc["wt", "wt"] == pytest.approx(0.8925076 * 31 / 30)
    for vcov in "HC3", fit.vcov("HC3"):
        assert fit.tidy(vcov=vcov)["std.error"][1] == pytest.approx(0.5448011**0.5)


def test_a_fit_with_fixed_effects_keeps_its_own_corrections(table):
    plain, clustered = (rx.feols("y ~ x | id", table, cluster=by) for by in (None, "id"))
    pd.testing.assert_frame_equal(
        plain.tidy(cluster="id", conf_int=True), clustered.tidy(conf_int=True)
    )


def test_warnings_are_pythons_and_point_at_the_caller(cars, capsys):
    with pytest.warns(RxWarning, match="follows from wt") as caught:
        fit = rx.lm("mpg ~ wt + I(2 * wt)", cars)
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"), pytest.raises(RxWarning, match="future"):
        fit.predict(interval="prediction")
    assert not capsys.readouterr().err


def test_other_libraries_spellings_get_ours(cars):
    with pytest.raises(RxError, match=r"write log\(\)"):
        rx.lm("np.log(mpg) ~ wt", cars)
    with pytest.raises(AttributeError, match=r"ours is \.coefficients"):
        _ = rx.lm("mpg ~ wt", cars).params


def test_arrow_and_polars_tables_are_data_and_new_data(table):
    pl = pytest.importorskip("polars")
    plain = table[["y", "x", "g"]].reset_index(drop=True)
    arrow = pa.Table.from_pandas(plain)
    expected = rx.lm("y ~ x + g", plain).predict(plain)
    for data in arrow, pl.from_arrow(arrow).with_columns(pl.col("g").cast(pl.Categorical)):
        fit = rx.lm("y ~ x + g", data)
        assert list(fit.coefficients.index) == ["(Intercept)", "x", "gb", "gc"]
        pd.testing.assert_series_equal(fit.predict(data), expected)
    listed = pl.from_arrow(arrow).with_columns(pl.col("g").cast(pl.Enum(["c", "a", "b"])))
    fit = rx.lm("y ~ g", listed, weights=listed["x"].abs())
    assert list(fit.coefficients.index) == ["(Intercept)", "ga", "gb"]


def test_a_later_change_to_the_frame_does_not_reach_the_fit(cars):
    own = cars.copy()
    fit = rx.lm("mpg ~ wt", own)
    own.loc[:, "hp"] = 0
    assert fit.update(". ~ . + hp").coefficients["hp"] == pytest.approx(-0.03177295)


def test_a_python_function_in_code_and_in_a_formula():
    session = Session(hinge=lambda x, at=0: np.maximum(x - at, 0), broken=lambda x: 1 / 0)
    assert session.eval("hinge(c(1, 5), at = 2)").tolist() == [0, 3]
    ours = session.eval("predict(lm(mpg ~ hinge(wt, 3), mtcars), wt = 4)")
    assert ours.equals(session.eval("predict(lm(mpg ~ pmax(wt - 3, 0), mtcars), wt = 4)"))
    with pytest.raises(RxError, match=r"broken\(\) raised ZeroDivisionError") as caught:
        session.run("broken(1)")
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    assert session.eval('tryCatch(broken(1), error = function(e) "caught")') == "caught"


def test_diagnostic_plots_share_a_page(cars):
    fit = rx.lm("mpg ~ wt", cars)
    assert len(fit.plot_diagnostics().axes) == 4 * len(fit.plot_diagnostics(1).axes)


def test_several_fits_make_a_table(tmp_path):
    cars = Session().eval("mtcars")
    fits = {"<Pooled>": rx.lm("mpg ~ wt + hp", cars), "In": rx.feols("mpg ~ wt + hp | cyl", cars)}
    table = rx.table(fits, vcov="HC1")
    cells = table.to_frame().query("term == 'wt'")
    assert [*cells["<Pooled>"], *cells["In"]] == ["-3.878", "(0.651)", "-3.181", "(0.693)"]
    assert "(0.693)" in repr(table)
    assert "&lt;Pooled&gt;" in table._repr_html_()
    table.save(tmp_path / "fits.md")
    assert "(0.693)" in (tmp_path / "fits.md").read_text()
    assert "by: gear" in repr(rx.table(*fits.values(), cluster="gear"))
    with pytest.raises(RxError, match="one or more fits"):
        rx.table(cars)
