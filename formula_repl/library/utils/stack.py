"""Several vectors as one column of values beside one of labels, and back."""

from collections.abc import Sequence

import numpy as np

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.values.coerce import as_vector
from formula_repl.values.combine import concatenate
from formula_repl.values.core import Value, Vector
from formula_repl.values.environment import Promise
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame
from formula_repl.values.language import Formula


@builtin("stack", generic=True)
def stack(context: Context, x: Vector, select: Promise | None = None) -> Frame:
    """Put the plain vectors of a list or a data frame end to end, each labelled by its name.

    > stack(list(a = 1, b = 2))
      values ind
    1      1   a
    2      2   b
    """
    if select is not None:
        x = as_vector(context.call("subset", x, select=select))
    parts = ((name, as_vector(x.element(place))) for place, name in enumerate(x.names or ()))
    plain = [(name, part) for name, part in parts if not part.without("names").attrs]
    if not plain:
        raise RxError("at least one named vector element is required")
    codes = np.repeat(np.arange(len(plain)), [len(part) for _, part in plain])
    labels = Factor(codes, [name for name, _ in plain]).merge_equal_levels()
    return Frame.of({"values": concatenate([part for _, part in plain]), "ind": labels.to_value()})


@builtin("unstack", generic=True)
def unstack(context: Context, x: Frame, form: Formula | None = None) -> Value:
    """A column for each group, or a list if the groups differ in size.

    > unstack(stack(list(a = 1:2, b = 3:4)))
      a b
    1 1 3
    2 2 4
    """
    columns: Sequence[Value] = x.columns
    if form is not None and form.response is not None:
        mask = data_mask(x.to_value(), form.env)
        columns = [context.evaluate(side, mask) for side in (form.response, form.right)]
    if len(columns) != 2:
        raise RxError("unstack() needs a formula such as values ~ group")
    pieces = as_vector(context.call("split", *columns))
    is_even = len({len(piece) for piece in pieces.data}) == 1
    return context.call("as.data.frame", pieces) if is_even else pieces
