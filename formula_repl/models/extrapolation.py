"""New data that lies far outside the data that the fit saw."""

from formula_repl.models.protocol import Predicts
from formula_repl.numerics.arrays import known_range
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
        lowest, highest = known_range(as_floats(column))
        if max(low - lowest, highest - high) > _FAR * (high - low):
            numbers = doubles([lowest if low - lowest > highest - high else highest, low, high])
            found[name] = numbers.with_attrs(element_attributes(column))
    return found
