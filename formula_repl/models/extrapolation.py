"""New data that lies far outside the data that the fit saw."""

import numpy as np

from formula_repl.models.protocol import Predicts
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Vector, doubles
from formula_repl.values.extract import element_attributes

# A value is far if it lies beyond the fitted range by more than this share of the range's width.
_FAR = 0.5


def far_outside(fit: Predicts, data: Vector) -> dict[str, Vector]:
    """For each such predictor in a frame or list: its farthest value, and the fitted range."""
    found = {}
    for name, (low, high) in fit.predictor_ranges.items():
        column = data.get(name)
        if not isinstance(column, Vector) or column.kind not in ("double", "integer"):
            continue
        if column.classes != fit.frame.source.inputs[name].classes:
            continue
        values = as_floats(column)
        beyond = np.fmax(np.maximum(low - values, values - high), 0)
        if beyond.max(initial=0) > _FAR * (high - low):
            numbers = doubles([values[beyond.argmax()], low, high])
            found[name] = numbers.with_attrs(element_attributes(column))
    return found
