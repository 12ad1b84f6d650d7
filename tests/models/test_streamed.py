"""Fits to files and Dask frames, against the same rows in memory."""

import io
import os
import signal
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from formula_repl import RxError, Session, lm
from formula_repl.errors import InternalError
from formula_repl.io import progress

dd = pytest.importorskip("dask.dataframe")

ROWS, FILES = 600, 4
REPORT = """
m <- lm({model}, data = d)
summary(m); anova(m); confint(m); vcov(m); nobs(m)
predict(m, new, interval = "confidence")
"""


@pytest.fixture(scope="module")
def table():
    """The baseline level of g, and the smallest k, are only in the last rows."""
    random = np.random.default_rng(5)
    x, z, noise = random.normal(size=(3, ROWS))
    g, k = random.choice(["b", "C", "d"], ROWS), random.choice([9, 10, 100_000], ROWS)
    g[-20:], k[-9:] = "a", 2
    y = 1 + 2 * x - z**2 + (g == "C") + noise
    rows = pd.DataFrame({"y": y, "x": x, "z": z, "g": g, "k": k, "w": random.uniform(1, 4, ROWS)})
    rows["time"], rows["flag"] = 1.7e9 + np.arange(ROWS), z > 0
    rows.loc[[3, 400], "y"], rows.loc[7, "g"], rows.loc[11, "w"] = np.nan, None, 0
    return rows


def write(table, folder="data", format="parquet"):
    Path(folder).mkdir()
    for number, rows in enumerate(np.array_split(np.arange(len(table)), FILES)):
        getattr(table.iloc[rows], f"to_{format}")(f"{folder}/{number}.{format}", index=False)
    return f'd <- open_dataset("{folder}")\n'


@pytest.fixture
def report(table, capsys):
    def run(code, **variables):
        Session(new=table.iloc[[0, 1, -1]], **variables).run(code)
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    "model",
    [
        "y ~ x + g",
        "y ~ . - time",
        "y ~ x * g + factor(k) + flag, weights = w",
        "y ~ 0 + g + log(w + 1) + offset(z), subset = x > -1",
        'y ~ relevel(factor(g), "d") + ordered(k) + cut(x, c(-9, 0, 1, 9)) + I(k %in% 9:10)',
        'y ~ g + time, contrasts = list(g = "contr.sum"), subset = time > 1.7e9 + 200',
        "y ~ poly(z, 3) + scale(x) + I((w - mean(w)) / sd(w)), subset = k > 2",
        "y ~ poly(x, 2, raw = TRUE) + scale(w, center = FALSE) + I(z > max(y, na.rm = TRUE) / 9)",
        "y ~ x + z + I(x + z) + I(time - 1) + time",
        "y ~ x + I(x + z / 1e6)",
    ],
)
def test_files_print_what_memory_does(model, table, report):
    code = REPORT.format(model=model)
    assert report(write(table) + code) == report(code, d=table)


def test_csv_files_whose_first_numbers_are_whole(table, report):
    rows = table.assign(w=[f"{w:.0f}" if row < 300 else w for row, w in enumerate(table["w"])])
    code = REPORT.format(model="y ~ w + g + factor(k) + flag")
    assert report(write(rows, format="csv") + code) == report(code, d=rows.astype({"w": float}))


def test_categories_dates_and_partition_folders(table, report):
    days = pd.to_datetime(table["time"] % 1000, unit="D").dt.date
    rows = table.assign(g=pd.Categorical(table["g"], ["d", "unused", "a", "C", "b"]), day=days)
    rows.to_parquet("data", partition_cols=["k"])
    Path("data/notes.txt").write_text("not data")
    code = "summary(lm(y ~ g + day + factor(k), d))"
    assert report('d <- open_dataset("data");' + code) == report(code, d=rows)


def test_models_are_compared_and_updated(table, report):
    code = "m <- lm(y ~ x, d); bigger <- update(m, . ~ . + z); anova(m, bigger); AIC(bigger)"
    code += "; drop1(bigger, test = 'F')"
    assert report(write(table) + code) == report(code, d=table)


def test_looking_at_a_dataset(table, report):
    code = "names(d); dim(d); nrow(d); head(d, 3); summary(as.data.frame(d)$x)"
    assert report(write(table) + code) == report(code, d=table)


def test_approximate_quartiles_are_marked(report):
    x, noise = np.random.default_rng(6).normal(size=(2, 150_000))
    rows = pd.DataFrame({"x": x, "y": x + noise})
    streamed = report(write(rows) + "summary(lm(y ~ x, d))").splitlines()
    in_memory = report("summary(lm(y ~ x, d))", d=rows).splitlines()
    assert streamed[4] == "Residuals (quartiles are approximate):"
    assert streamed[7:] == in_memory[7:]
    found, exact = (np.array(lines[6].split(), dtype=float) for lines in (streamed, in_memory))
    np.testing.assert_allclose(found, exact, atol=1e-3)


@pytest.mark.parametrize(
    "code",
    [
        *"residuals(m) fitted(m) predict(m) weights(m) m$effects m$qr$qr model.frame(m)".split(),
        *"model.matrix(m) hatvalues(m) rstandard(m) summary(m)$residuals".split(),
        *"confint(glm(y~x,data=d)) lm(y~x,d,x=TRUE) model.matrix(y~x,d)".split(),
    ],
)
def test_what_needs_the_rows_is_refused(code, table, report):
    with pytest.raises(RxError, match="needs the rows") as caught:
        report(write(table) + "m <- lm(y ~ x + g, d, weights = w)\n" + code)
    assert not isinstance(caught.value, InternalError)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("y ~ rank(x)", "cannot be computed by blocks"),
        ("y ~ I(x - median(x))", "cannot be computed by blocks"),
        ("y ~ cut(x, 3)", "cannot be computed by blocks"),
        ("y ~ as.numeric(factor(g))", "cannot be computed by blocks"),
        ("y ~ factor(g, labels = 1:4)", "cannot be computed by blocks"),
        ("y ~ sqrt(w)", "cannot be computed by blocks"),
        ("y ~ I(x * c(1, 2))", "must be a single value"),
        ("y ~ x, subset = 1:10", "not a column"),
        ("y ~ x, subset = k", "must be a condition"),
        ("y ~ poly(k, 4)", "number of unique points"),
        ("y ~ x, subset = x > 99", "no rows to fit"),
        ("y ~ x, na.action = na.fail", "missing values in y"),
        ("y ~ flags", "'flags' not found"),
        ("g ~ x", "must be numeric"),
        ("y ~ log(w)", r"infinite in row 12 \(in '.*0.parquet'\)"),
    ],
)
def test_what_blocks_cannot_compute_is_refused(model, message, table, report):
    with pytest.raises(RxError, match=message):
        report(write(table) + f"sqrt <- function(x) x - mean(x); lm({model}, data = d)")


def test_a_warning_is_given_once(table, capsys):
    Session().run(write(table) + "m <- lm(y ~ log(x), d)")
    assert capsys.readouterr().err.count("NaNs produced") == 1


def test_files_that_cannot_be_read(table, report):
    with pytest.raises(RxError, match="no such file"):
        report('open_dataset("nowhere")')
    opening = write(table)
    Path("data/2.parquet").write_text("truncated")
    with pytest.raises(RxError, match=r"cannot read.*2\.parquet"):
        report(opening + "lm(y ~ x, d)")


def test_a_missing_extra_gives_the_install_command(monkeypatch, table):
    frame = dd.from_pandas(table, npartitions=2)
    monkeypatch.setitem(sys.modules, "dask.dataframe", None)
    with pytest.raises(RxError, match=r"pip install .*dask\[dataframe\]"):
        lm("y ~ x", frame)


class Terminal(io.StringIO):
    """Its user presses Ctrl-C on seeing the bar half full."""

    def isatty(self):
        return True

    def write(self, text):
        super().write(text)
        if "50%" in text:
            signal.raise_signal(signal.SIGINT)


def test_ctrl_c_wipes_the_progress_bar_and_leaves_the_session_usable(table, monkeypatch):
    session = Session()
    session.run(write(table) + "m <- 1")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(progress, "_QUIET_SECONDS", 0)
        patch.setattr(sys, "stderr", terminal := Terminal())
        session.run("m <- lm(y ~ x, d)")
    *_, bar, _, wiped, _ = terminal.getvalue().split("\r")
    assert bar == f"Checking [{'#' * 15:30}]  50% 300 rows"
    assert wiped == " " * len(bar)
    assert session["m"] == 1
    assert session.eval("nobs(lm(y ~ x, d))") == ROWS - 2


ROBUST = """
for (type in c("HC0", "HC1", "HC3", "HC4")) print(signif(sandwich::vcovHC(m, type), 6))
signif(sandwich::vcovCL(m, cluster = ~ k), 6)
signif(sandwich::vcovCL(m, cluster = ~ k + flag + round(z), type = "HC1"), 6)
lmtest::coeftest(m, vcov = sandwich::sandwich)
"""


@pytest.mark.parametrize(
    "model",
    [
        "y > 1 ~ x + g, binomial",
        # The first level of the response is only in the last rows.
        "factor(k > 2) ~ x, binomial(link = cloglog)",
        "round(exp(y / 3)) ~ x * g + offset(log(w + 1)), poisson",
        "round(exp(y / 3)) ~ 0 + poly(x, 2) + flag, quasipoisson, weights = w",
        "cbind(round(w * 2), round(abs(y))) ~ z + I(2 * z), binomial, subset = x > -1",
        "exp(y / 5) ~ x + z, Gamma(link = log), weights = w + 1",
        "y ~ x + time, gaussian, weights = w + 1",
    ],
)
def test_a_glm_on_files_prints_what_memory_does(model, table, report):
    code = f"""m <- glm({model}, data = d); m; summary(m); confint.default(m); broom::glance(m)
    predict(m, new, type = "response", se.fit = TRUE); {ROBUST}"""
    assert report(write(table) + code) == report(code, d=table)


def test_robust_errors_of_a_linear_fit_on_files_and_on_dask(table, report):
    code = "m <- lm(y ~ scale(x) + g, d, weights = w)" + ROBUST
    in_memory = report(code, d=table)
    assert report(write(table) + code) == in_memory
    assert report(code, d=dd.from_pandas(table, npartitions=3)) == in_memory


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("vcovCL(m, cluster = ~ g)", "none missing"),
        ("vcovCL(m, cluster = 1:598)", "must be a formula"),
        ('d <- open_dataset("other"); vcovHC(m)', "has changed"),
        ("d <- cars; vcovHC(m)", "no longer a dataset"),
    ],
)
def test_robust_errors_need_the_rows_that_were_fitted(code, cause, table, report):
    write(table.assign(y=table.y + 1), "other")
    with pytest.raises(RxError, match=cause):
        report(write(table) + "m <- lm(y ~ x, d)\n" + code)


def test_separation_in_a_dataset_is_flagged(table, capsys):
    Session().run(write(table) + "m <- glm(x > 0 ~ x, binomial, d)")
    assert "separation" in capsys.readouterr().err


def test_a_dask_fit_counts_its_partitions(table, monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(sys.stderr, "write", (drawn := []).append)
    lm("y ~ x", dd.from_pandas(table, npartitions=3))
    assert f"Fitting [{'#' * 30}] 100% 3 partitions" in "".join(drawn)


def assert_same_fit(frame, table, formula="y ~ poly(x, 2) + g", **arguments):
    streamed, in_memory = (lm(formula, data=data, **arguments) for data in (frame, table))
    assert repr(streamed.summary()) == repr(in_memory.summary())
    pd.testing.assert_frame_equal(streamed.confint(), in_memory.confint(), rtol=1e-11)
    new = table.iloc[-25:]
    pd.testing.assert_series_equal(streamed.predict(new), in_memory.predict(new), rtol=1e-11)


def test_a_dask_frame_with_empty_partitions_and_unknown_categories(table):
    frame = dd.from_pandas(table, npartitions=11)
    frame = frame[(frame["time"] > 1.7e9 + 120) & frame["g"].notnull()].astype({"g": "category"})
    assert_same_fit(frame, frame.compute(), weights="w")


def test_a_dask_column_is_not_gathered(table):
    frame = dd.from_pandas(table, npartitions=2)
    with pytest.raises(RxError, match="give its name"):
        lm("y ~ x", frame, weights=frame["w"])


def test_rows_that_change_between_passes_are_noticed(table):
    reads = iter(range(ROWS, 0, -1))
    frame = dd.from_map(lambda _: table.iloc[: next(reads)], [0], meta=table.iloc[:0])
    with pytest.raises(RxError, match="changed while"):
        lm("y ~ x", frame)


def test_a_cluster_that_loses_a_worker_midway(table, tmp_path):
    distributed = pytest.importorskip("distributed")
    pieces = np.array_split(np.arange(ROWS), 6)

    def read(number):
        """Note who read this partition. Its second reader dies, in the solver's first pass."""
        log = tmp_path / f"readers-{number}"
        with log.open("a") as readers:
            print(os.getpid(), file=readers)
        if number == 3 and len(log.read_text().split()) == 2:
            os.kill(os.getpid(), signal.SIGKILL)
        return table.iloc[pieces[number]]

    settings = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    cluster = distributed.LocalCluster(n_workers=2, threads_per_worker=1, **settings)
    with cluster, distributed.Client(cluster):
        assert_same_fit(dd.from_map(read, range(6), meta=table.iloc[:0]), table, "y ~ x + g")
        assert_same_fit(spread := dd.from_pandas(table, npartitions=3), table)
        code = "sandwich::vcovCL(glm(y > 1 ~ x + g, binomial, d), cluster = ~ k)"
        pd.testing.assert_frame_equal(Session(d=spread).eval(code), Session(d=table).eval(code))
    _, killed, successor, _ = (tmp_path / "readers-3").read_text().split()
    assert killed != successor
    everyone = {pid for log in tmp_path.glob("readers-*") for pid in log.read_text().split()}
    assert str(os.getpid()) not in everyone
