"""Tidy forms of principal components and of loess."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.broom.augment import extended
from formula_repl.library.broom.tidy import tibble_of
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.syntax.nodes import variable_names
from formula_repl.values.arithmetic import binary
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import Value, Vector, doubles
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame, RowNumbers
from formula_repl.values.language import Formula, as_node
from formula_repl.values.matrix import Matrix


@builtin("tidy.prcomp")
def tidy_components(
    x: Vector,
    matrix: Literal[
        "u",
        "samples",
        "scores",
        "x",
        "v",
        "rotation",
        "loadings",
        "variables",
        "d",
        "pcs",
        "eigenvalues",
    ] = "u",
) -> Frame:
    """A row for each score, for each loading ("rotation"), or for each component ("pcs")."""
    if matrix in ("d", "pcs", "eigenvalues"):
        spreads = as_floats(as_vector(member(x, "sdev")))
        shares = spreads**2 / (spreads @ spreads)
        rounded = {"percent": shares.round(5), "cumulative": shares.cumsum().round(5)}
        return tibble_of({"PC": np.arange(len(spreads)) + 1.0, "std.dev": spreads, **rounded})
    is_scores = matrix in ("u", "samples", "scores", "x")
    numbers, labels, _ = Matrix.from_value(member(x, "x" if is_scores else "rotation"))
    rows, components = np.indices(numbers.shape).reshape(2, -1)
    first = {"row" if is_scores else "column": labels.take(rows) if labels else rows + 1}
    return tibble_of({**first, "PC": components + 1.0, "value": numbers.ravel()})


@builtin("augment.prcomp")
def augment_components(
    context: Context, x: Vector, data: Frame | None = None, newdata: Frame | None = None
) -> Frame:
    """The data, or new rows, with their score on each component."""
    scores = Matrix.from_value(context.call("predict", x, newdata) if newdata else member(x, "x"))
    table = newdata or data or Frame([], [], scores.rows or RowNumbers(len(scores.numbers)))
    if table.nrow != len(scores.numbers):
        raise RxError(f"'data' has {table.nrow} rows, but there are {len(scores.numbers)} scores")
    return extended(
        table, {f".fittedPC{n}": doubles(own) for n, own in enumerate(scores.numbers.T, 1)}
    )


@builtin("augment.loess")
def augment_loess(
    context: Context,
    x: Value,
    data: Frame | None = None,
    newdata: Frame | None = None,
    se__fit: bool = False,
) -> Frame:
    """The rows of a local regression, or new ones, with the smooth at each."""
    formula = context.call("formula", x)
    if (table := newdata or data) is None:
        source = context.evaluate(
            as_node(member(member(x, "call"), "data")), Formula.from_value(formula).env
        )
        table = Frame.from_value(context.call("model.frame", formula, source))
    found = context.call("predict", x, table if newdata or data else None, se=se__fit)
    added = {".fitted": as_vector(member(found, "fit") if se__fit else found).bare()}
    if len(added[".fitted"]) != table.nrow:
        raise RxError("the rows of this fit cannot be found again", hint="Give them as 'data'.")
    if se__fit:
        added[".se.fit"] = as_vector(member(found, "se.fit")).bare()
    response = Formula.from_value(formula).response
    if not (newdata or data):
        added[".resid"] = as_vector(context.call("residuals", x)).bare()
    elif response is not None and set(variable_names(response)) <= set(table.names):
        observed = context.evaluate(response, data_mask(table.to_value(), context.env))
        added[".resid"] = binary("-", observed, added[".fitted"]).bare()
    return extended(table, added)
