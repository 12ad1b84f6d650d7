"""Every consumer, on every family. It gives R's answer, or the one error for a missing capability.

A family is a script in families/ that makes `fit`, a `larger` one and `new` data. Beside it,
`python tests/tools/record_protocol.py NAME` records what R's consumers give. Comment lines say:

    #> tolerance: 1e-4        for an iterative fit
    #> lacks: anova           R can do this, and we give the error
    #> null: residuals        R gives NULL, and so do we
    #> differs: anova, WHY    we depart from R on purpose, and another test holds the right value
"""

import json
import pickle
import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from formula_repl import Fit, RxError, Session
from formula_repl.formula.new_rows import NewRows, fitted_data
from formula_repl.library.catalogue import builtins
from formula_repl.models.protocol import HasLinearPredictor, HasScores, Model, Predicts, Refits

HERE = Path(__file__).parent
FAMILIES = sorted(path.stem for path in HERE.glob("families/*.rx"))
CONSUMERS = (HERE / "consumers.R").read_text()
# R finds these errors by coarse differences.
NUMERICAL_IN_R = {"avg_predictions": 1e-4, "avg_comparisons": 1e-4, "avg_slopes": 2e-3}
MISSING_CAPABILITY = r"must be a fit .*, not a fit from "


def script_of(family):
    return (HERE / "families" / f"{family}.rx").read_text()


def stated(family, kind):
    return re.findall(rf"^#> {kind}: ([^,\n]+)", script_of(family), re.MULTILINE)


@cache
def session_of(family):
    session = Session()
    session.run(script_of(family) + CONSUMERS)
    return session


def payload_of(family, name="fit"):
    return Model.behind(session_of(family).interpreter.workspace.get(name))


@pytest.mark.parametrize("consumer", re.findall(r"^  (\w+) = function", CONSUMERS, re.MULTILINE))
@pytest.mark.parametrize("family", FAMILIES)
def test_consumer(family, consumer):
    expected = json.loads((HERE / "families" / f"{family}.json").read_text()).get(consumer)
    try:
        found = np.ravel(session_of(family).eval(f"numbers(consumers${consumer}())")).astype(float)
    except RxError as error:
        assert re.search(MISSING_CAPABILITY, error.message), error
        assert expected is None or consumer in stated(family, "lacks"), error
        return
    assert consumer not in stated(family, "lacks")
    if consumer in stated(family, "null"):
        assert expected is None and not len(found)
    elif expected is None or consumer in stated(family, "differs"):
        assert np.isfinite(found).any()
    else:
        [tolerance] = map(float, stated(family, "tolerance") or [1e-7])
        tolerance = max(tolerance, NUMERICAL_IN_R.get(consumer, 0))
        np.testing.assert_allclose(found, np.array(expected, float), tolerance, tolerance * 1e-2)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_capabilities_agree_with_each_other(family):
    fit, interpreter = payload_of(family), session_of(family).interpreter
    estimates = fit.estimates
    with interpreter.running():
        own = NewRows(fit.frame, None, interpreter.evaluate)
        again = NewRows(fit.frame, fitted_data(fit.frame), interpreter.evaluate)
        for scale in fit.scales if isinstance(fit, Predicts) else ():
            at_estimates = fit.predict(again, scale, estimates.values)
            np.testing.assert_allclose(at_estimates, fit.predict(own, scale), 1e-8, 1e-10)
        if isinstance(fit, HasLinearPredictor):
            assert fit.basis(again).x.shape == (fit.frame.nrow, len(estimates.names))
            assert len(estimates.terms) == len(estimates.names)
        if isinstance(fit, HasScores):
            totals, sizes = fit.scores.sum(axis=0), np.abs(fit.scores).sum(axis=0)
            assert (np.abs(totals) < 1e-3 * sizes).all()
        if isinstance(fit, Refits):
            larger = payload_of(family, "larger")
            trial = larger.without({len(larger.terms.terms) - 1})
            assert trial.rank < larger.as_trial.rank
            assert trial.deviance > larger.as_trial.deviance


@pytest.mark.parametrize("family", FAMILIES)
def test_the_pictures_show_each_predictor_and_coefficient(family):
    fit, own = session_of(family)["larger"], payload_of(family, "larger")
    panels = [axes for axes in fit.plot("effects").axes if axes.get_visible()]
    assert [axes.get_xlabel() for axes in panels] == own.predictors
    assert all(np.isfinite(line.get_ydata()).all() for axes in panels for line in axes.lines)
    [axes] = fit.plot("coefficients").axes
    estimates = dict(zip(own.estimates.names, own.estimates.values, strict=True))
    named = [estimates[text.get_text()] for text in axes.get_yticklabels()]
    assert named == axes.lines[-1].get_xdata().tolist()


@pytest.mark.parametrize("family", FAMILIES)
def test_python_gets_a_fit(family):
    fit, estimates = session_of(family)["fit"], payload_of(family).estimates
    assert isinstance(fit, Fit)
    assert repr(fit).strip()
    assert len(fit.predict(session_of(family)["new"])) == len(session_of(family)["new"])
    assert len(estimates.names) == len(estimates.values) == len(estimates.covariance)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_saved_fit_gives_the_same_in_another_session(family):
    """If this cannot save one of your classes, run `python tests/tools/keep_fits.py`."""
    first, second = session_of(family), Session()
    first.run('summarised <- summary(fit); save(list = ls(), file = "all")')
    second.run("\n".join([*re.findall(r"library\(\w+\)", script_of(family)), 'load("all")']))
    uses = [f"consumers${name}()" for name in "vcov predict anova update AIC sandwich".split()]
    for use in ("fit", "summarised", "summary(fit)", *uses):
        code = f"capture.output(tryCatch({use}, error = conditionMessage))"
        assert np.array_equal(second.eval(code), first.eval(code)), use
    assert repr(pickle.loads(pickle.dumps(first["fit"]))) == repr(first["fit"])


def test_every_family_has_a_row():
    def descendants(kind):
        return [kind, *(low for child in kind.__subclasses__() for low in descendants(child))]

    builtins()
    tested = {kind for family in FAMILIES for kind in type(payload_of(family)).__mro__}
    families = [kind for kind in descendants(Model) if ".models.families." in kind.__module__]
    assert not set(families) - tested


def test_no_code_outside_a_family_asks_which_family_a_fit_is():
    package = HERE.parents[1] / "formula_repl"
    sources = {path: path.read_text() for path in package.rglob("*.py")}
    own = [text for path, text in sources.items() if "families" in path.parts[:-1]]
    names = [
        name for text in own for name in re.findall(r"^class (\w+Fits?)\(", text, re.MULTILINE)
    ]
    asks = re.compile(rf"isinstance\([^()]*\b({'|'.join(names)})\b")
    outside = (path for path in sources if "families" not in path.parts[:-1])
    assert not [path.name for path in outside if asks.search(sources[path])]


@pytest.mark.parametrize("family", FAMILIES)
def test_explain_and_compare_take_any_fit(family):
    text = session_of(family)["fit"].explain()
    assert "95% interval" in " ".join(text.split()) or "plot(m, " in text
    assert "NaN" not in text
    if not isinstance(payload_of(family), Predicts) or not payload_of(family).outcomes:
        assert np.isfinite(session_of(family).eval("compare(fit, larger)")).any(axis=None)
