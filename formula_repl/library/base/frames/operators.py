"""Operators on data frames, which work a column at a time."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.arithmetic import COMPARISONS
from formula_repl.values.coerce import as_vector
from formula_repl.values.combine import concatenate
from formula_repl.values.core import Value, is_list
from formula_repl.values.extract import elements_at
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.matrix import shaped


@builtin("Ops.data.frame")
def frame_operator(context: Context, e1: Value, e2: Value | None = None) -> Value:
    """Arithmetic gives a data frame; comparison and logic give a matrix."""
    operator, operands = context.generic, [e1] if e2 is None else [e1, e2]
    frames = [Frame.from_value(operand) for operand in operands if is_frame(operand)]
    if operator == context.name or len({(f.nrow, len(f.names)) for f in frames}) != 1:
        raise RxError(f"‘{operator}’ only defined for equally-sized data frames")
    model = next((frame for frame in frames if frame.has_row_names), frames[0])
    pairs = zip(*(_by_column(operand, model) for operand in operands), strict=True)
    columns = [as_vector(context.call(operator, *pair)) for pair in pairs]
    if operator in COMPARISONS or operator in ("&", "|", "!"):
        rows = model.row_labels if model.has_row_names else None
        return shaped(concatenate(columns), (model.nrow, len(columns)), rows, frames[0].names)
    return Frame(frames[0].names, columns, model.row_names).to_value()


def _by_column(operand: Value, frame: Frame) -> list[Value]:
    """What meets each column. A vector runs down the columns in turn, as it would in a matrix."""
    vector, width = as_vector(operand), len(frame.columns)
    if is_list(vector) and len(vector) in (1, width):
        return [vector.element(place % len(vector)) for place in range(width)]
    if is_list(vector) or not len(vector):
        raise RxError(f"{len(vector)} values cannot be paired with {width} columns")
    if len(vector) == 1:
        return [vector.without("dim", "dimnames", "names")] * width
    rows, plain = np.arange(frame.nrow), vector.without("names", "dim", "dimnames")
    return [elements_at(plain, (rows + i * frame.nrow) % len(vector)) for i in range(width)]
