"""`survSplit`: each row's time at risk as several intervals."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.terms import expand_formula
from formula_repl.library.stats.models.model_setup import columns_of, frame_of, row_options
from formula_repl.runtime.builtins.converters import Doubles
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Call, Name
from formula_repl.values.core import Value, doubles, doubles_or_na, integers
from formula_repl.values.environment import Promise
from formula_repl.values.frame import Frame, rows_at
from formula_repl.values.language import Formula
from formula_repl.values.matrix import Matrix


@builtin("survSplit")
def surv_split(
    context: Context,
    formula: Formula,
    data: Value,
    subset: Promise | None = None,
    *,
    cut: Doubles,
    start: str | None = None,
    id: str | None = None,
    zero: float = 0,
    episode: str | None = None,
    end: str | None = None,
    event: str | None = None,
) -> Frame:
    """Cut each row at the times in `cut`, so that a predictor or its effect can change there.

    > survSplit(Surv(t, e) ~ ., data.frame(t = 12, e = 1), cut = 5, episode = "part")
       t e tstart part
    1  5 0      0    1
    2 12 1      5    2
    """
    options = row_options(context, subset)._replace(na_action="na.pass", drop_unused_levels=False)
    frame = frame_of(context, expand_formula(formula, columns_of(data)), data, options)
    if formula.response is None or not frame.variables[0].inherits("Surv"):
        raise RxError("the formula needs a response from Surv(), as in Surv(time, status) ~ .")
    if not np.isfinite(cut).all():
        raise RxError("'cut' must be finite numbers")
    *starts, stop, status = Matrix.from_value(frame.variables[0]).numbers.T
    begin, edges = starts[0] if starts else np.full(len(stop), zero), np.unique(cut)
    if (stop <= begin).any():
        raise RxError("every time must be after 'zero'", hint="Give an earlier one, as zero = -1.")
    first = np.searchsorted(edges, begin, "right")
    counts = np.where(np.isnan(begin + stop), 1, np.searchsorted(edges, stop) - first + 1)
    rows = np.repeat(np.arange(len(stop)), counts)
    places = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    parts, is_last, edges = (
        first[rows] + places,
        places == counts[rows] - 1,
        np.append(edges, np.nan),
    )
    times = [
        np.where(places == 0, begin[rows], edges[parts - 1]),
        np.where(is_last, stop[rows], edges[parts]),
        np.where(is_last, status[rows], 0),
    ]
    codes = formula.response.operands if isinstance(formula.response, Call) else []
    written = [None, None, None, *(c.name if isinstance(c, Name) else None for c in codes)][-3:]
    choices = zip((start, end, event), written, ("tstart", "tstop", "event"), strict=True)
    columns = {name: rows_at(column, rows) for name, column in list(frame.columns.items())[1:]}
    if id is not None:
        columns[id] = integers(rows + 1)
    for (given, own, usual), numbers in zip(choices, times, strict=True):
        columns[given or own or usual] = doubles_or_na(numbers)
    if episode is not None:
        columns[episode] = doubles(parts + 1)
    if isinstance(formula.right, Name) and formula.right.name == ".":
        # As in R, the data's own columns then stay where they were.
        columns = {**{n: columns[n] for n in columns_of(data) or () if n in columns}, **columns}
    return Frame.of(columns)
