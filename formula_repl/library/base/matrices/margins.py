"""Working along the rows or columns of a matrix, array or data frame."""

from math import prod
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.arguments.matrices import AnyMatrix
from formula_repl.library.base.frames.for_all import for_all_pieces
from formula_repl.library.base.frames.group_parts import PerRow
from formula_repl.library.base.matrices.matrices import as_matrix, axes_named
from formula_repl.numerics.segments import Segments
from formula_repl.numerics.sums import totals_along
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import EMPTY, Arg, Name, call
from formula_repl.values.arrays import extents_of, permuted, titled, titles_of
from formula_repl.values.coerce import as_floats, as_kind, as_text, as_vector
from formula_repl.values.combine import recycle
from formula_repl.values.core import Ints, Value, Vector, is_list, list_of, masked, na_vector
from formula_repl.values.environment import Function, LazyDots
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.held import bare, boxed, gathered
from formula_repl.values.likeness import are_identical
from formula_repl.values.matrix import Matrix, matrix, shaped

# Values this close, as a share of the largest in their row, count as tied.
_TIE_TOLERANCE = 1e-5
# What a function sees if it asks for its argument's code.
_SLICE = call("[", Name("newX"), EMPTY, Name("i"))


@builtin("rowSums", "colSums", "rowMeans", "colMeans")
def margin_totals(context: Context, x: Vector, na_rm: bool = False, dims: int = 1) -> Vector:
    """The sum, or the mean, of each row or column.

    > colMeans(cars)
    speed  dist
    15.40 42.98
    """
    x = _numeric_array(context, x)
    dim, by_row = x.dim or (), context.name.startswith("row")
    if not 0 < dims < len(dim):
        raise RxError("invalid 'dims'")
    shape, axis = (prod(dim[:dims]), prod(dim[dims:])), int(by_row)
    numbers = as_floats(x).reshape(shape, order="F")
    counts: Ints | int = shape[axis]
    if na_rm:
        gaps = np.isnan(numbers)
        numbers, counts = np.where(gaps, 0.0, numbers), shape[axis] - gaps.sum(axis=axis)
    totals = totals_along(numbers, axis, counts if context.name.endswith("Means") else 1)
    unknown = None
    if x.na is not None and not na_rm:
        unknown = np.asarray(x.na.reshape(shape, order="F").any(axis=axis))
    kept = range(dims) if by_row else range(dims, len(dim))
    return _over_margins(masked("double", totals, unknown), x, list(kept))


@builtin("apply")
def apply(
    context: Context,
    X: Vector,
    MARGIN: Vector,
    FUN: Function,
    dots: LazyDots,
    simplify: bool = True,
) -> Value:
    """Call a function on each row (MARGIN 1) or each column (2).

    > apply(matrix(1:4, 2), 1, max)
    [1] 3 4
    """
    X = as_matrix(context, X) if is_frame(X) else X
    if X.dim is None:
        raise RxError("dim(X) must have a positive length", hint="For a vector, use sapply().")
    margins = axes_named(X, MARGIN)
    inner = [axis for axis in range(len(X.dim)) if axis not in margins]
    cells = permuted(X, inner + margins)
    if simplify and (found := _at_once(context, FUN, cells, len(inner), dots)) is not None:
        return _over_margins(found, X, margins)
    function = context.repeater(FUN, [Arg(None, _SLICE)], dots)
    helds = [function(bare(part)) for part in _slices(X, cells, inner)]
    if simplify and (found := gathered(helds)) is not None:
        return _over_margins(found, X, margins)
    results = list(map(boxed, helds))
    lengths = set(map(len, results))
    if not results:
        return X.take(slice(0))
    if not simplify or len(lengths) > 1 or is_list(results[0]) or results[0].type_name == "closure":
        return _over_margins(list_of(results), X, margins)
    joined = context.call("unlist", list_of(results), recursive=False, **{"use.names": False})
    if lengths == {0}:
        return joined
    cells = as_text(joined) if joined.inherits("factor") else as_vector(joined)
    if lengths == {1}:
        return _over_margins(cells, X, margins)
    labels = _shared_names(results)
    return titled(
        cells,
        [len(results[0]), *(X.dim[axis] for axis in margins)],
        [labels, *(X.dimnames[axis] for axis in margins)],
        [_inner_title(X, margins, labels), *(titles_of(X)[axis] for axis in margins)],
    )


@builtin("sweep")
def sweep(
    context: Context,
    x: Vector,
    MARGIN: Vector,
    STATS: Vector,
    FUN: Function | None = None,
    check_margin: bool = True,
    *,
    dots: Dots,
) -> Value:
    """Subtract a value from each row or column, or combine them by another function.

    > sweep(diag(2), 2, c(10, 20), "+")
         [,1] [,2]
    [1,]   11   20
    [2,]   10   21
    """
    if (dim := extents_of(x)) is None:
        raise RxError("'x' must be a matrix, an array or a data frame")
    margins = axes_named(x.with_attr("dim", context.call("dim", x)), MARGIN)
    if check_margin and len(STATS) and prod(dim[axis] for axis in margins) % len(STATS):
        warn("STATS does not recycle exactly across MARGIN")
    order = margins + [axis for axis in range(len(dim)) if axis not in margins]
    spread = shaped(recycle(STATS, prod(dim)), [dim[axis] for axis in order])
    amounts = permuted(spread, np.argsort(order).tolist())
    return context.call_with(FUN or "-", [(None, x), (None, amounts), *dots])


@builtin("max.col")
def max_col(m: AnyMatrix, ties_method: Literal["random", "first", "last"] = "random") -> Vector:
    """The column that holds each row's largest value. Ties need "first" or "last".

    > max.col(rbind(c(1, 5), c(7, 2)))
    [1] 2 1
    """
    if not m.numbers.size:
        return na_vector("integer", len(m.numbers))
    largest = m.numbers.max(axis=1, keepdims=True)
    slack = _TIE_TOLERANCE * np.abs(m.numbers).max(axis=1, keepdims=True)
    if ties_method == "random" and ((m.numbers >= largest - slack).sum(axis=1) > 1).any():
        hint = 'Give ties.method = "first" or "last".'
        raise RxError("some rows have ties, and max.col() cannot break them at random", hint=hint)
    first, last = (
        m.numbers.argmax(axis=1) + 1,
        m.numbers.shape[1] - m.numbers[:, ::-1].argmax(axis=1),
    )
    return masked("integer", last if ties_method == "last" else first, np.isnan(largest[:, 0]))


@builtin("rowsum")
def rowsum(
    context: Context, x: Vector, group: Vector, reorder: bool = True, na_rm: bool = False
) -> Value:
    """The sum of each column within each group of rows.

    > rowsum(c(1, 2, 4), c("a", "b", "a"))
      [,1]
    a    5
    b    2
    """
    cells = as_matrix(context, x)
    numbers, _, columns = Matrix.from_value(cells)
    groups = Factor.from_value(group).drop_unused()
    if len(group) != len(numbers) or (groups.codes < 0).any():
        raise RxError("'group' must have a value, not NA, for each row")
    if not reorder:
        seen = dict.fromkeys(groups.codes.tolist())
        groups = groups.with_levels([groups.levels[code] for code in seen])
    totals = np.zeros((len(groups.levels), numbers.shape[1]))
    np.add.at(totals, groups.codes, np.where(np.isnan(numbers), 0, numbers) if na_rm else numbers)
    result = matrix(totals, groups.levels, columns)
    result = result if cells.kind == "double" else as_kind(result, "integer")
    return context.call("as.data.frame", result) if is_frame(x) else result


def _numeric_array(context: Context, x: Vector) -> Vector:
    if is_frame(x):
        frame = Frame.from_value(x)
        if others := [name for name, column in frame.items() if not column.is_numeric]:
            raise RxError(
                "'x' must be numeric or complex", hint=f"These are not: {', '.join(others)}."
            )
        x = as_matrix(context, x)
    if len(x.dim or ()) < 2:
        raise RxError("'x' must be an array of at least two dimensions")
    if not x.is_numeric:
        raise RxError("'x' must be numeric or complex")
    return x


def _over_margins(cells: Vector, x: Vector, axes: list[int]) -> Vector:
    """One result for each place along these dimensions of x, labelled as they are."""
    if len(axes) == 1:
        return cells.bare().with_names(x.dimnames[axes[0]])
    dim, labels, titles = x.dim or (), x.dimnames, titles_of(x)
    return titled(
        cells, [dim[a] for a in axes], [labels[a] for a in axes], [titles[a] for a in axes]
    )


def _at_once(
    context: Context, function: Function, cells: Vector, inner: int, dots: LazyDots
) -> Vector | None:
    """One value for each slice, from cells whose first dimensions are those within a slice."""
    dim = cells.dim or ()
    if inner != 1 or not len(cells) or cells.kind == "list":
        return None
    segments = Segments(np.full(prod(dim[1:]), dim[0]))
    found = for_all_pieces(context, function, PerRow(cells.bare(), segments), dots)
    return found and found.without("names")


def _slices(x: Vector, cells: Vector, inner: list[int]) -> list[Vector]:
    """The slices of x, from its cells with the dimensions of `inner` turned to the front."""
    dim = cells.dim or ()
    size, count = prod(dim[: len(inner)]), prod(dim[len(inner) :])
    attrs = _over_margins(cells, x, inner).attrs if inner else {}
    if cells.na is None:
        return [Vector(x.kind, part, None, attrs) for part in cells.data.reshape(count, size)]
    return [cells.take(slice(n * size, (n + 1) * size)).with_attrs(attrs) for n in range(count)]


def _shared_names(results: list[Value]) -> Vector | None:
    first, *others = (as_vector(result).name_vector for result in results)
    return first if first and all(n and are_identical(first, n) for n in others) else None


def _inner_title(x: Vector, margins: list[int], labels: Vector | None) -> str:
    """Results as long as the slices they came from keep that dimension's title."""
    inner = [axis for axis in range(len(x.dim or ())) if axis not in margins]
    fits = len(inner) == 1 and labels and len(labels) == len(x.dimnames[inner[0]] or ())
    return titles_of(x)[inner[0]] if fits else ""
