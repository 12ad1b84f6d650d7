"""`aggregate`: a data frame with one row of summaries for each group."""

from collections.abc import Callable

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.terms import columns_named
from formula_repl.library.arguments.drawn_data import draws_data
from formula_repl.library.base.frames.for_all import for_all_groups
from formula_repl.library.base.frames.group_parts import PerGroup
from formula_repl.library.base.frames.groups import summands, with_extras
from formula_repl.library.base.frames.tables import nan_as_na
from formula_repl.library.base.vectors.factors import factor_of
from formula_repl.runtime.builtins.converters import Dots, converter_for
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.syntax.deparse import label
from formula_repl.syntax.nodes import Name, Node
from formula_repl.values.coerce import as_vector
from formula_repl.values.combine import concatenate
from formula_repl.values.core import NULL, Ints, Value, Vector, integers, is_list, list_of
from formula_repl.values.environment import Function, Promise
from formula_repl.values.frame import Frame, RowNumbers, is_frame, rows_at
from formula_repl.values.frame_build import build_frame, matrix_as_frame
from formula_repl.values.frame_index import columns_at
from formula_repl.values.grouping import Groups, cells_of, combinations, grid_places
from formula_repl.values.language import Formula, is_formula
from formula_repl.values.matrix import row_count, shaped
from formula_repl.values.stacking import stack_vectors


def formula_columns(
    context: Context,
    formula: Formula,
    data: Value | None,
    subset: Promise | None,
    na_action: Function | str,
) -> tuple[Frame, Frame]:
    """The columns on each side of a formula that classifies, such as cbind(y, z) ~ a + b."""
    mask, mentioned = data_mask(data, formula.env), columns_named(formula.node)
    others = [
        Name(n) for n in (mask.names() if is_list(data or NULL) else ()) if n not in mentioned
    ]

    def side(written: list[Node]) -> list[tuple[str, Vector]]:
        nodes = [n for node in written for n in (others if label(node) == "." else [node])]
        return [(label(node), as_vector(context.evaluate(node, mask))) for node in nodes]

    responses = side([formula.response] if formula.response else [])
    if len(responses) == 1 and len(responses[0][1].dim or ()) == 2:
        responses = list(matrix_as_frame(responses[0][1]).items())
    named = responses + list(
        dict(side([n for n in summands(formula.right) if label(n) != "1"])).items()
    )
    if len({row_count(column) for _, column in named}) != 1:
        raise RxError("variable lengths differ")
    frame = Frame((name for name, _ in named), (column for _, column in named)).to_value()
    if subset is not None:
        rows = context.evaluate(subset.node, data_mask(data, subset.env))
        frame = as_vector(
            context.call("[", frame, rows, integers(range(1, len(named) + 1)), drop=False)
        )
    kept, places = Frame.from_value(context.call(na_action, frame)), range(len(named))
    return columns_at(kept, places[: len(responses)]), columns_at(kept, places[len(responses) :])


@builtin("aggregate", generic=True)
@draws_data(times=2, uses=2)
def aggregate(
    context: Context,
    x: Value | None = None,
    by: Value | None = None,
    FUN: Value | None = None,
    dots: Dots = Dots([]),  # noqa: B008
    data: Value | None = None,
    subset: Promise | None = None,
    na_action: Function | None = None,
    simplify: bool = True,
    drop: bool = True,
) -> Frame:
    """Summarise columns for each group, given by a formula or by a list of grouping variables.

    > aggregate(mpg ~ am, data = mtcars, FUN = max)
      am  mpg
    1  0 24.4
    2  1 33.9
    """
    if x is not None and by is not None and is_formula(by):
        x, by = by, x
    if data is not None and FUN is None:
        by, FUN = None, by
    if x is None or FUN is None:
        raise RxError(f'argument "{"x" if x is None else "FUN"}" is missing, with no default')
    if is_formula(x):
        formula = Formula.from_value(x)
        values, keys = formula_columns(context, formula, data or by, subset, na_action or "na.omit")
        if not values.columns:
            raise RxError("'formula' must have both left and right hand sides")
    elif subset or na_action or data:
        raise RxError("'data', 'subset' and 'na.action' of aggregate() need a formula")
    else:
        values, keys = _listed_columns(as_vector(x), by or NULL)
    if not values.nrow:
        raise RxError("no rows to aggregate")
    function = converter_for(Function)(FUN, context.env)
    groups, labels = _groups(context, keys, drop)
    occupied, filled = groups.occupied(), groups.counts() > 0
    places = np.where(filled, np.cumsum(filled) - 1, -1)

    def summaries(column: Vector) -> Vector:
        found = for_all_groups(context, function, column, occupied, dots) if simplify else None
        if isinstance(found, PerGroup):
            return found.vector.without("names")
        if found and 1 < (width := int(found.segments.counts.max())) == found.segments.counts.min():
            names = found.vector.name_vector
            return _as_matrix(found.vector, width, names and names.take(slice(width)))
        return _summaries(column, occupied.rows(), with_extras(context, function, dots), simplify)

    columns = [rows_at(summaries(column), places) for column in values.columns]
    return Frame([*keys.names, *values.names], [*labels, *columns])


def _listed_columns(x: Vector, by: Value) -> tuple[Frame, Frame]:
    if not isinstance(by, Vector) or not is_list(by):
        raise RxError("'by' must be a list", hint="Write by = list(group).")
    values = Frame.from_value(x) if is_frame(x) else Frame(["x"], [x])
    if is_list(x) and not is_frame(x):
        values = build_frame([(None, "", x)])
    elif len(x.dim or ()) == 2:
        values = matrix_as_frame(x)
    names = [name or f"Group.{i}" for i, name in enumerate(by.names or [""] * len(by), 1)]
    keys = Frame(names, map(as_vector, by.data), RowNumbers(values.nrow))
    if any(len(key) != values.nrow for key in keys.columns):
        raise RxError("arguments must have same length")
    return values, keys


def _groups(context: Context, keys: Frame, drop: bool) -> tuple[Groups, list[Vector]]:
    """The groups, with the first key varying fastest, and each key's value for each group."""
    factors = [factor_of(context, nan_as_na(key)) for key in keys.columns]
    if drop or not factors:
        groups = combinations([Groups.of_factor(f) for f in reversed(factors)], keys.nrow)
        return groups, [rows_at(key, groups.first_rows()).without("names") for key in keys.columns]
    groups, sizes = cells_of(factors), [len(factor.levels) for factor in factors]
    labels = [
        factor._replace(codes=codes).to_value()
        if key.inherits("factor")
        else rows_at(key, Groups.of_factor(factor).first_rows()[codes])
        for key, factor, codes in zip(keys.columns, factors, grid_places(sizes), strict=True)
    ]
    return groups, labels


def _summaries(
    column: Vector, groups: list[Ints], function: Callable[[Value], Value], simplify: bool
) -> Vector:
    """A vector of single results, a matrix of equally long ones, or else a list."""
    results = [function(rows_at(column, rows)) for rows in groups]
    vectors = [result for result in results if isinstance(result, Vector)]
    lengths = {len(vector) for vector in vectors}
    if not simplify or len(vectors) < len(results) or len(lengths) != 1 or lengths == {0}:
        return list_of(results)
    if (width := lengths.pop()) == 1:
        return stack_vectors(vectors).without("names", "dim", "dimnames")
    return _as_matrix(concatenate(vectors), width, vectors[0].name_vector)


def _as_matrix(cells: Vector, width: int, names: Vector | None) -> Vector:
    """From the cells of one row after another."""
    by_columns = np.arange(len(cells)).reshape(-1, width).ravel("F")
    return shaped(cells.take(by_columns), (len(cells) // width, width), None, names)
