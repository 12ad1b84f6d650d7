"""Every pairing of two vectors' elements, and every choice of some of one's."""

import math
from itertools import combinations

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.matrices.matrices import as_array, as_text_if_factor
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.arrays import as_column, permuted, titled, titles_of
from formula_repl.values.coerce import as_floats, as_kind, as_vector, text_items
from formula_repl.values.combine import concatenate
from formula_repl.values.core import Value, Vector, integers, list_of
from formula_repl.values.environment import Function
from formula_repl.values.extract import elements_at
from formula_repl.values.held import is_doubles, is_numbers
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import shaped


@builtin("outer", "%o%")
def outer(
    context: Context, X: Vector, Y: Vector, FUN: Function | None = None, *, dots: Dots
) -> Vector:
    """The product, or another vectorised function, of each element of X with each of Y.

    > outer(1:2, 1:3)
         [,1] [,2] [,3]
    [1,]    1    2    3
    [2,]    2    4    6
    """
    require_memory(size := len(X) * len(Y), "a matrix")
    if FUN is None and X.is_numeric:
        X = as_kind(X, "double")
    if FUN is None and not len(dots) and is_doubles(X) and is_numbers(Y):
        cells = Vector("double", (Y.data[:, None] * X.data).ravel())
    else:
        left = elements_at(X, np.arange(len(X))[None].repeat(len(Y), 0).ravel())
        right = elements_at(Y, np.arange(len(Y)).repeat(len(X)))
        cells = as_vector(context.call_with(FUN or "*", [(None, left), (None, right), *dots]))
    if len(cells) != size:
        raise RxError(
            f"dims [product {size}] do not match the length of object [{len(cells)}]",
            hint="The function must give a result for each pair: wrap it in Vectorize().",
        )
    x, y = as_array(X), as_array(Y)
    dim, titles = (*(x.dim or ()), *(y.dim or ())), titles_of(x) + titles_of(y)
    return titled(cells, dim, x.dimnames + y.dimnames, titles)


@builtin("kronecker", "%x%")
def kronecker(
    context: Context, X: Vector, Y: Vector, FUN: Function | None = None, make_dimnames: bool = False
) -> Vector:
    """A block matrix, with each cell of X times the whole of Y.

    > kronecker(diag(2), t(1:2))
         [,1] [,2] [,3] [,4]
    [1,]    1    2    0    0
    [2,]    0    0    1    2
    """
    if max(len(X.dim or ()), len(Y.dim or ())) > 2:
        raise RxError("kronecker() takes vectors and matrices, not larger arrays")
    products = outer(context, as_column(X), as_column(Y), FUN, dots=Dots([]))
    x_rows, x_columns, y_rows, y_columns = products.dim or ()
    dim = (x_rows * y_rows, x_columns * y_columns) if X.dim or Y.dim else (len(products),)
    cells = permuted(products, (2, 0, 3, 1))
    if not make_dimnames:
        return shaped(cells, dim)
    sides = zip(products.dimnames, products.dim or (), strict=True)
    labels = [text_items(own) if own else [""] * size for own, size in sides]
    joined = (
        [f"{a}:{b}" for a in labels[axis] for b in labels[axis + 2]] for axis in range(len(dim))
    )
    return shaped(cells, dim, *joined)


@builtin("utils::combn")
def combn(
    context: Context,
    x: Vector,
    m: int,
    FUN: Function | None = None,
    simplify: bool = True,
    *,
    dots: Dots,
) -> Value:
    """Each way to choose m elements, as a column. A single number n stands for 1:n.

    > combn(3, 2)
         [,1] [,2] [,3]
    [1,]    1    1    2
    [2,]    2    3    3
    """
    if len(x) == 1 and x.is_numeric and 0 < (n := as_floats(x)[0]) == np.floor(n) < math.inf:
        require_memory(n)
        x = integers(np.arange(int(n)) + 1)
    if not 0 <= m <= len(x):
        raise RxError("n < m" if m > 0 else "m < 0")
    require_memory(min(count := math.comb(len(x), m), 10**30) * m, "a matrix")
    choices = np.array(list(combinations(range(len(x)), m)), dtype=np.int64)
    if simplify and FUN is None:
        return shaped(as_text_if_factor(x).take(choices.ravel()), (m, count))
    results: list[Value] = [context.call("[", x, choice + 1) for choice in choices]
    if FUN is not None:
        results = [context.call_with(FUN, [(None, chosen), *dots]) for chosen in results]
    if not simplify:
        return list_of(results)
    if len(set(map(len, results))) > 1:
        raise RxError("the results differ in length", hint="Use simplify = FALSE to get a list.")
    cells = concatenate([as_vector(result) for result in results])
    each = results[0].dim or ((len(results[0]),) if len(results[0]) != 1 else ())
    return shaped(cells, (*each, count))
