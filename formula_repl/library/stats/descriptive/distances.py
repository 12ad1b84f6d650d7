"""Distances between the rows of a matrix."""

from functools import partial
from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.arguments.matrices import matrix_of, require_square
from formula_repl.library.base.text.printing import show, style_with
from formula_repl.library.stats.descriptive.correlation import Columns
from formula_repl.printing.layout import pad_all
from formula_repl.runtime.builtins.converters import Numbers
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import (
    NULL,
    Floats,
    Value,
    Vector,
    doubles_or_na,
    scalar,
    strings,
)
from formula_repl.values.language import Language
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import matrix, shaped


@builtin("dist")
def dist(
    context: Context,
    x: Columns,
    method: Literal[
        "euclidean", "maximum", "manhattan", "canberra", "binary", "minkowski"
    ] = "euclidean",
    diag: bool = False,
    upper: bool = False,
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
    between = {"canberra": _canberra, "binary": _binary}.get(method, partial(_norms, power=power))
    columns = [between(rows[i + 1 :], row) for i, row in enumerate(rows)]
    result = doubles_or_na(np.concatenate([np.empty(0), *columns]))
    result = result.with_attr("Size", scalar(len(rows))).with_attr("Labels", x.rows)
    details = {"Diag": scalar(diag), "Upper": scalar(upper), "method": scalar(method)}
    call = Language(context.matched_call())
    return result.with_attrs({**result.attrs, **details, "call": call}).with_class("dist")


@builtin("as.dist")
def as_dist(context: Context, m: Vector, diag: bool = False, upper: bool = False) -> Vector:
    """The lower triangle of a square matrix, as distances.

    > as.dist(1 - diag(2))
      1
    2 1
    """
    numbers, rows, columns = matrix_of(context.call("as.matrix", m))
    require_square(numbers, "m")
    result = doubles_or_na(numbers.T[np.triu_indices_from(numbers, 1)])
    result = result.with_attr("Labels", rows or columns).with_attr("Size", scalar(len(numbers)))
    return (
        result.with_attr("Diag", scalar(diag)).with_attr("Upper", scalar(upper)).with_class("dist")
    )


@builtin("labels.dist")
def labels_of_distances(object: Vector) -> Value:
    """The names of the things that the distances lie between."""
    return object.attrs.get("Labels", NULL)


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
    diagonal, upper = (
        text_items(x.attrs.get(name, NULL)) == ["TRUE"] for name in ("Diag", "Upper")
    )
    *texts, zero = pad_all(style.numbers([*x.items(), 0.0 if diagonal else x.items()[0]]))
    cells, above = (
        np.full((len(labels), len(labels)), "", dtype=object),
        np.triu_indices(len(labels), 1),
    )
    cells.T[above] = texts
    if upper:
        cells[above] = texts
    if diagonal:
        np.fill_diagonal(cells, zero)
    rows, columns = (slice(None), slice(None)) if diagonal or upper else (slice(1, None), slice(-1))
    shown = cells[rows, columns]
    triangle = shaped(strings(shown.ravel("F")), shown.shape, labels[rows], labels[columns])
    show(context, triangle, style._replace(quote=False, right=True))
    return Invisible(x)


def _canberra(rows: Floats, row: Floats) -> Floats:
    gaps, sizes = np.abs(rows - row), np.abs(rows) + np.abs(row)
    return _norms(np.where(np.isinf(gaps), 1, gaps / sizes), np.zeros(len(row)), 1)


def _binary(rows: Floats, row: Floats) -> Floats:
    """Of the places where either is not zero, the share where only one is."""
    known = np.isfinite(rows) & np.isfinite(row)
    either, one = known & ((rows != 0) | (row != 0)), known & ((rows != 0) != (row != 0))
    return np.where(known.any(axis=1), one.sum(axis=1) / np.maximum(either.sum(axis=1), 1), np.nan)


def _norms(rows: Floats, row: Floats, power: float) -> Floats:
    gaps = np.abs(rows - row)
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
