"""Applying a function to each group."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.frames.for_all import for_all_groups
from formula_repl.library.base.frames.group_parts import PerGroup
from formula_repl.library.base.frames.tables import cross_classified
from formula_repl.library.base.vectors.factors import factor_of
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.syntax.deparse import label
from formula_repl.syntax.nodes import Call, Node
from formula_repl.syntax.parser import parse
from formula_repl.values.arrays import titles_of
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.combine import concatenate, recycle
from formula_repl.values.core import NULL, Ints, Value, Vector, is_list, list_of, na_vector
from formula_repl.values.environment import Function, Promise
from formula_repl.values.extract import element_attributes, elements_at
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.grouping import Groups, cells_of, combinations
from formula_repl.values.language import Formula, is_formula
from formula_repl.values.matrix import row_count
from formula_repl.values.pieces import column_pieces, frame_pieces
from formula_repl.values.replace import replace_at
from formula_repl.values.stacking import stack_vectors
from formula_repl.values.subscripts import Selection


def summands(node: Node) -> list[Node]:
    """The a, b and c of a + b + c."""
    if isinstance(node, Call) and node.head in ("+", "*", ":"):
        return [part for operand in node.operands for part in summands(operand)]
    return [node]


def index_list(context: Context, index: Value, data: Value = NULL) -> Vector:
    """Grouping variables as a list, from one of them, a list or a formula."""
    if is_formula(index):
        formula = Formula.from_value(index)
        mask = data_mask(data if is_list(data) else None, formula.env)
        nodes = summands(formula.right)
        return list_of((context.evaluate(node, mask) for node in nodes), map(label, nodes))
    return as_vector(index) if is_list(index) else list_of([index])


def factors_for(context: Context, index: Vector, length: int) -> list[Factor]:
    factors = [factor_of(context, as_vector(part)) for part in index.data]
    if not factors or any(len(factor.codes) != length for factor in factors):
        raise RxError("arguments must have same length")
    return factors


def with_extras(context: Context, function: Function, dots: Dots) -> Callable[[Value], Value]:
    """A function of one piece, which passes the dots on after it."""
    return lambda piece: context.call_with(function, [(None, piece), *dots])


def pieces_of(x: Vector, groups: Groups) -> list[Vector]:
    """Each group's rows of a data frame, or its elements of anything else."""
    if is_frame(x):
        return frame_pieces(Frame.from_value(x), groups)
    if "dim" in x.attrs:
        return [elements_at(x, rows) for rows in groups.rows()]
    return column_pieces(x, groups.order(), groups.segments().slices())


def unit_count(x: Vector) -> int:
    """What falls into groups: the rows of a data frame, and the elements of anything else."""
    return row_count(x) if is_frame(x) else len(x)


def _apply_to_cells(
    x: Vector, cells: Groups, function: Callable[[Value], Value], simplify: bool, default: Vector
) -> Vector:
    """One result for each cell: a vector if each is a single value, and otherwise a list."""
    filled = np.flatnonzero(cells.counts())
    results = list(map(function, pieces_of(x, cells.occupied())))
    singles = [r for r in results if isinstance(r, Vector) and len(r) == 1 and not is_list(r)]
    if simplify and len(singles) == len(results):
        return _in_cells(concatenate(singles), cells, default)
    return replace_at(na_vector("list", cells.size), Selection(filled), list_of(results))


def _in_cells(found: Vector, cells: Groups, default: Vector) -> Vector:
    """The values for the cells that have rows, with the default in the others."""
    if len(found) == cells.size:
        return found
    empty = default.take(np.zeros(cells.size, dtype=np.int64))
    return replace_at(empty, Selection(np.flatnonzero(cells.counts())), found)


@builtin("tapply", runs_first=("INDEX",))
def tapply(
    context: Context,
    X: Vector,
    INDEX: Value,
    FUN: Function,
    dots: Dots,
    default: Vector | None = None,
    simplify: bool = True,
) -> Vector:
    """Apply a function to each group of values. Two grouping variables give a matrix.

    > tapply(mtcars$mpg, mtcars$am, max)
       0    1
    24.4 33.9
    """
    index = index_list(context, INDEX, X)
    factors = factors_for(context, index, unit_count(X))
    if default is not None and len(default) != 1:
        raise RxError("'default' of tapply() must be one value")
    cells, filler = cells_of(factors), default or na_vector("logical")
    found = for_all_groups(context, FUN, X, cells.occupied(), dots) if simplify else None
    if isinstance(found, PerGroup):
        results = _in_cells(found.vector.bare(), cells, filler)
    else:
        results = _apply_to_cells(X, cells, with_extras(context, FUN, dots), simplify, filler)
    return cross_classified(results, factors, index.names)


@builtin("by", generic=True)
def by(
    context: Context, data: Vector, INDICES: Value, FUN: Function, dots: Dots, simplify: bool = True
) -> Vector:
    """Apply a function to each group of a data frame's rows.

    > c(by(mtcars, mtcars$am, nrow))
     0  1
    19 13
    """
    if len(data.dim or ()) == 2:
        data = as_vector(context.call("as.data.frame", data))
    index = index_list(context, INDICES, data)
    factors = factors_for(context, index, unit_count(data))
    argument = parse("data[x, , drop = FALSE]" if is_frame(data) else "dd[x, ]")[0]

    def function(piece: Value) -> Value:
        # A test or a fit prints the code of its argument, which must not be all the values.
        return context.call_with(FUN, [(None, Promise.of(piece, context.env, argument)), *dots])

    cells = _apply_to_cells(data, cells_of(factors), function, simplify, na_vector("logical"))
    code = context.code_of("INDICES")
    titles = (
        index.names if is_list(INDICES) or is_formula(INDICES) else [label(code or context.node)]
    )
    return cross_classified(cells, factors, titles).with_class("by")


@builtin("print.by")
def print_by(context: Context, x: Vector, dots: Dots) -> Invisible:
    """Each group's levels, then its result."""
    if not x.dim:
        raise RxError("'x' must be a result of by()")
    rule = "-" * int(0.75 * context.style.width) + " "
    for place, heading in enumerate(_cell_headings(x)):
        context.write_lines([rule, *heading] if place else heading)
        context.call_with("print", [(None, x.element(place)), *dots])
    return Invisible(x)


def _cell_headings(x: Vector) -> Iterator[list[str]]:
    labels = [text_items(names or NULL) for names in x.dimnames]
    titles = titles_of(x)
    for levels in product(*reversed(labels)):
        yield [f"{title}: {level}" for title, level in zip(titles, levels[::-1], strict=True)]


@builtin("stats::ave", runs_first=("...",))
def ave(context: Context, x: Vector, dots: Dots, FUN: Function | None = None) -> Vector:
    """Replace each value by its group's mean, or by what FUN makes of its group.

    > ave(c(1, 3, 10), c("a", "a", "b"))
    [1]  2  2 10
    """
    if is_frame(x):
        raise RxError("ave() works on one column, not on a data frame")
    if any(isinstance(value, Function) for value in dots.values):
        raise RxError("the function for ave() must be named", hint="Write FUN = before it.")
    groups = Groups.whole(len(x))
    if dots.values:
        parts = [part for value in dots.values for part in index_list(context, value).data]
        factors = factors_for(context, list_of(parts), len(x))
        groups = combinations([Groups.of_factor(factor) for factor in factors], len(x))
    function = FUN or _mean(context)
    found = for_all_groups(context, function, x, groups, Dots([]))
    if isinstance(found, PerGroup):
        rows = np.flatnonzero(groups.codes >= 0)
        return replace_at(x, Selection(rows), elements_at(found.vector, groups.codes[rows]))
    if found is not None and found.segments.is_like(groups.segments()):
        return replace_at(x, Selection(groups.order()), found.vector)

    def result(rows: Ints) -> Vector:
        own = as_vector(context.call(function, elements_at(x, rows)))
        return recycle(own, len(rows)).with_attrs(element_attributes(own))

    results = list(map(result, groups.rows()))
    return replace_at(x, Selection(groups.order()), stack_vectors(results)) if len(x) else x


def _mean(context: Context) -> Function:
    return context.evaluator.function_named("mean", context.evaluator.library)


@builtin("stats::reorder", generic=True)
def reorder(
    context: Context,
    x: Vector,
    X: Vector,
    FUN: Function | None = None,
    dots: Dots = Dots([]),  # noqa: B008
    order: bool | None = None,
    decreasing: bool = False,
) -> Vector:
    """Sort a factor's levels by the mean of another variable, or by what FUN makes of it.

    > levels(reorder(c("a", "b", "c"), c(3, 1, 2)))
    [1] "b" "c" "a"
    """
    factor = factor_of(context, x)
    summary = FUN or _mean(context)
    scores = tapply(context, X, factor.to_value(), summary, dots)
    if not scores.is_numeric:
        raise RxError("reorder() needs one number for each level")
    ranking = np.argsort(as_floats(scores) * (-1 if decreasing else 1), kind="stable")
    result = factor.with_levels([factor.levels[place] for place in ranking.tolist()])
    result = result._replace(ordered=factor.ordered if order is None else order)
    return result.to_value().with_attr("scores", scores).with_names(x.name_vector)
