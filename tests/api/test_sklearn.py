"""The estimators, against scikit-learn's own unpenalised ones."""

import numpy as np
import pytest

from formula_repl import RxError, Session

pytest.importorskip("sklearn")
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from formula_repl.sklearn import FormulaClassifier, FormulaRegressor

IRIS = Session().eval("iris")
SEPALS = IRIS[["Sepal.Length", "Sepal.Width"]]


def test_a_regressor_in_a_pipeline_names_an_arrays_columns():
    y, weights = IRIS["Petal.Length"], np.arange(150) % 3 + 0.5
    ours = clone(make_pipeline(StandardScaler(), FormulaRegressor("~ x0 + x1")))
    ours.fit(SEPALS, y, formularegressor__sample_weight=weights)
    expected = LinearRegression().fit(SEPALS, y, weights).predict(SEPALS)
    np.testing.assert_allclose(ours.predict(SEPALS), expected)


def test_a_family_predicts_on_the_scale_of_the_response():
    counts = np.round(IRIS["Petal.Length"])
    fit = FormulaRegressor("~ Species", family="poisson").fit(IRIS, counts)
    np.testing.assert_allclose(fit.predict(IRIS.head(1)), counts[:50].mean())


@pytest.mark.parametrize("y", [IRIS.Species == "versicolor", np.arange(150) % 7 // 3 * 10])
def test_a_classifier_of_two_classes_or_of_more(y):
    ours = FormulaClassifier().fit(SEPALS, y)
    theirs = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10).fit(SEPALS, y)
    np.testing.assert_allclose(ours.predict_proba(SEPALS), theirs.predict_proba(SEPALS), 1e-5)
    assert ours.predict(SEPALS.head(1)).tolist() == theirs.predict(SEPALS.head(1)).tolist()


def test_a_formula_with_a_response_is_refused():
    with pytest.raises(RxError, match="one-sided"):
        FormulaRegressor("y ~ x").fit(SEPALS, IRIS["Petal.Length"])
