"""Formulas as scikit-learn's estimators. This needs the extra `sklearn`."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from formula_repl.api.fitting import glm, lm, multinom
from formula_repl.api.results import Fit
from formula_repl.errors import RxError
from formula_repl.io.pandas.from_python import from_python
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Value
from formula_repl.values.frame import Frame, is_frame

_RESPONSE = ".response"


class _FormulaEstimator(BaseEstimator):  # type: ignore[misc]
    formula: str
    # The fitted model, with its summary, tests and plots.
    fit_: Fit

    def _training(self, X: Any, y: Any) -> tuple[str, Value]:
        """The whole formula, and the data with the response in it."""
        if not (isinstance(self.formula, str) and self.formula.lstrip().startswith("~")):
            raise RxError('the formula must be one-sided, as in "~ x + g": the response is y')
        frame, response = _frame(X), from_python(y)
        if len(response) != frame.nrow:
            raise RxError(f"X has {frame.nrow} rows and y has {len(response)}")
        self.n_features_in_ = len(frame.names)
        if hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns):
            self.feature_names_in_ = np.array(frame.names, dtype=object)
        data = frame.with_column(_RESPONSE, as_vector(response))
        return f"{_RESPONSE} {self.formula}", data.to_value()

    def _predicted(self, X: Any, scale: str) -> NDArray[np.float64]:
        check_is_fitted(self)
        frame = _frame(X)
        found = self.fit_.predict(frame.to_value(), type=scale)
        return np.asarray(found, dtype=np.float64).reshape(frame.nrow, -1)


class FormulaRegressor(RegressorMixin, _FormulaEstimator):  # type: ignore[misc]
    """`lm`, or with another `family` `glm`. The columns of an array are x0, x1 and so on."""

    def __init__(self, formula: str = "~ .", *, family: str = "gaussian") -> None:
        self.formula = formula
        self.family = family

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        formula, data = self._training(X, column_or_1d(y))
        weights = None if sample_weight is None else np.asarray(sample_weight)
        if self.family == "gaussian":
            self.fit_ = lm(formula, data, weights=weights)
        else:
            self.fit_ = glm(formula, data, family=self.family, weights=weights)
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        """On the scale of y."""
        return self._predicted(X, "response")[:, 0]


class FormulaClassifier(ClassifierMixin, _FormulaEstimator):  # type: ignore[misc]
    """Logistic regression, or `multinom` for more than two classes."""

    def __init__(self, formula: str = "~ .") -> None:
        self.formula = formula

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        check_classification_targets(y)
        self.classes_, codes = np.unique(column_or_1d(y), return_inverse=True)
        if len(self.classes_) < 2:
            raise RxError("y has only one class")
        response = pd.Categorical.from_codes(codes, pd.Index(self.classes_.astype(str)))
        formula, data = self._training(X, response)
        if len(self.classes_) > 2:
            self.fit_ = multinom(
                formula, data, weights=None if sample_weight is None else np.asarray(sample_weight)
            )
        elif sample_weight is None:
            self.fit_ = glm(formula, data, family="binomial")
        else:
            # The same estimates, for weights that need not be whole numbers of trials.
            self.fit_ = glm(
                formula, data, family="quasibinomial", weights=np.asarray(sample_weight)
            )
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """A column for each of `classes_`."""
        check_is_fitted(self)
        if len(self.classes_) > 2:
            return self._predicted(X, "probs")
        second = self._predicted(X, "response")
        return np.hstack([1 - second, second])

    def predict(self, X: Any) -> NDArray[Any]:
        probabilities = self.predict_proba(X)
        if len(gaps := np.flatnonzero(np.isnan(probabilities).any(axis=1))):
            raise RxError(f"row {gaps[0]} of X has a missing value, so it has no class")
        return np.asarray(self.classes_[probabilities.argmax(axis=1)])


def _frame(X: Any) -> Frame:
    if not hasattr(X, "columns") or (isinstance(X, pd.DataFrame) and X.columns.dtype.kind == "i"):
        cells = X.toarray() if hasattr(X, "toarray") else X
        X = pd.DataFrame(cells).infer_objects().add_prefix("x")
    if not is_frame(value := from_python(X)):
        raise RxError("X must be a table in memory, or an array")
    return Frame.from_value(value)
