"""Distances between the rows of a matrix."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.text.printing import show, style_with
from formula_repl.library.stats.descriptive.correlation import Columns
from formula_repl.printing.layout import pad_all
from formula_repl.runtime.builtins.converters import Numbers
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import FALSE, Floats, Vector, doubles_or_na, scalar, strings
from formula_repl.values.language import Language
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import matrix, shaped


@builtin("dist")
def dist(
    context: Context,
    x: Columns,
    method: Literal["euclidean", "maximum", "manhattan", "minkowski"] = "euclidean",
    *,
    p: float = 2,
) -> Vector:
    """The distance between each pair of rows. Columns with an NA are left out and made up for.

    > dist(cbind(c(0, 3, 6), c(0, 4, 8)))
       1  2
    2  5
    3 10  5
    """
    if not p > 0:
        raise RxError("'p' must be positive")
    rows, power = x.numbers, {"euclidean": 2, "manhattan": 1, "maximum": np.inf}.get(method, p)
    require_memory(len(rows) ** 2, "a table of distances")
    columns = [_norms(np.abs(rows[i + 1 :] - row), power) for i, row in enumerate(rows)]
    result = doubles_or_na(np.concatenate([np.empty(0), *columns]))
    result = result.with_attr("Size", scalar(len(rows))).with_attr("Labels", x.rows)
    details = {"Diag": FALSE, "Upper": FALSE, "method": scalar(method)}
    call = Language(context.matched_call())
    return result.with_attrs({**result.attrs, **details, "call": call}).with_class("dist")


@builtin("as.matrix.dist")
def as_matrix(x: Numbers) -> Vector:
    """Distances as a full, symmetric matrix."""
    labels = _labels(x)
    full = np.zeros((len(labels), len(labels)))
    full[np.triu_indices_from(full, 1)] = as_floats(x)
    return matrix(full + full.T, labels, labels)


@builtin("print.dist")
def print_dist(context: Context, x: Numbers, digits: int | None = None) -> Invisible:
    """Show the lower triangle of a matrix of distances."""
    labels, style = _labels(x), style_with(context, digits)
    if not len(x):
        context.write("dist(0)\n")
        return Invisible(x)
    side = len(labels) - 1
    cells = np.full((side, side), "", dtype=object)
    cells[np.triu_indices(side)] = pad_all(style.numbers(x.items()))
    triangle = shaped(strings(cells.ravel()), cells.shape, labels[1:], labels[:-1])
    show(context, triangle, style._replace(quote=False, right=True))
    return Invisible(x)


def _norms(gaps: Floats, power: float) -> Floats:
    known = np.count_nonzero(~np.isnan(gaps), axis=1)
    if np.isinf(power):
        return np.where(known, np.nanmax(gaps, axis=1, initial=0), np.nan)
    return np.asarray((np.nansum(gaps**power, axis=1) / (known / gaps.shape[1])) ** (1 / power))


def _labels(x: Vector) -> list[str]:
    n = round((1 + (1 + 8 * len(x)) ** 0.5) / 2)
    if not x.inherits("dist") or n * (n - 1) != 2 * len(x):
        raise RxError("'x' must be distances, as dist() gives")
    labels = x.attr("Labels")
    return text_items(labels) if labels else [str(number + 1) for number in range(n)]
