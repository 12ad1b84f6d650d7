"""A note for a prediction that lies far outside the data that the fit saw."""

import numpy as np

from formula_repl.digits import format_number
from formula_repl.errors import advise
from formula_repl.models.protocol import Predicts
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import Vector, doubles
from formula_repl.values.extract import element_attributes

# A value is far if it lies beyond the fitted range by more than this share of the range's width.
_FAR = 0.5


def advise_if_far_outside(fit: Predicts, data: Vector) -> None:
    """`data` is a data frame or a list."""
    reasons = []
    for name, (low, high) in fit.predictor_ranges.items():
        column = data.get(name)
        if not isinstance(column, Vector) or column.kind not in ("double", "integer"):
            continue
        if column.classes != fit.frame.source.inputs[name].classes:
            continue
        values = as_floats(column)
        beyond = np.nan_to_num(np.maximum(low - values, values - high))
        if beyond.max(initial=0) > _FAR * (high - low):
            farthest, first, last = _texts(column, values[beyond.argmax()], low, high)
            reasons.append(f"{name} = {farthest} is far outside the fitted {first} to {last}")
    if reasons:
        advise(f"this prediction extrapolates: {'; '.join(reasons)}")


def _texts(column: Vector, *numbers: float) -> list[str]:
    if column.classes:
        return text_items(doubles(numbers).with_attrs(element_attributes(column)))
    return [format_number(float(number), 6) for number in numbers]
