"""Predictions from a fit that gives a probability for each category."""

from typing import Literal

import numpy as np

from formula_repl.formula.new_rows import NewRows
from formula_repl.library.broom.augment import augment, beside_fitted_rows, extended
from formula_repl.library.stats.models.predict import by_predicted_row
from formula_repl.models.protocol import Predicts
from formula_repl.runtime.context import Context
from formula_repl.values.core import Vector, doubles_or_na
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame

Prediction = Literal["class", "probs"]


def predicted_classes(fit: Predicts, rows: NewRows, type: Prediction) -> Vector:
    """Of equally likely categories, the first. As in R, one row's probabilities are a vector."""
    shares, levels = fit.predict(rows, "probs"), [*(fit.outcomes or ())]
    if type == "class":
        codes = np.where(np.isnan(shares[:, 0]), -1, shares.argmax(axis=1))
        return rows.pad(Factor(codes, levels).to_value()).with_names(None)
    if len(shares) == 1:
        return doubles_or_na(shares[0], levels)
    return by_predicted_row(fit, rows, shares)


def augmented_with_classes(
    context: Context, fit: Predicts, data: Frame | None, newdata: Frame | None, type: Prediction
) -> Frame:
    if type == "probs":
        return augment(context, fit, data, newdata)
    rows = NewRows(fit.frame, newdata, context.evaluator.evaluate)
    added = {".fitted": predicted_classes(fit, rows, type)}
    return beside_fitted_rows(fit, data, added) if newdata is None else extended(newdata, added)
