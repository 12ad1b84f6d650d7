"""A column or a data frame, cut into a piece for each group."""

from collections.abc import Sequence

from formula_repl.values.core import Ints, Vector, object_array
from formula_repl.values.frame import Frame, RowNumbers, annotated_rows_at, row_names_at, rows_at
from formula_repl.values.grouping import Groups
from formula_repl.values.ragged import cut_up

# These run alongside the elements, so that each piece needs its own.
_ALONGSIDE = ("names", "dim", "row.names", "fields", "tsp")


def column_pieces(
    column: Vector, order: Ints, slices: Sequence[slice], *, keeps_notes: bool = False
) -> list[Vector]:
    """The rows at each stretch of `order`. Notes are such as a column's label."""
    take = annotated_rows_at if keeps_notes else rows_at
    if column.attrs.keys().isdisjoint(_ALONGSIDE):
        return cut_up(take(column, order), slices)
    return [take(column, order[own]) for own in slices]


def frame_pieces(frame: Frame, groups: Groups) -> list[Vector]:
    """What `take_rows` gives for each group, as values."""
    order, segments = groups.order(), groups.segments()
    slices, model = segments.slices(), frame.to_value().attrs
    is_tibble = "tbl_df" in frame.to_value().classes
    columns = [column_pieces(c, order, slices, keeps_notes=is_tibble) for c in frame.columns]
    row_names: Sequence[Vector]
    if is_tibble:
        row_names = list(map(RowNumbers, segments.counts.tolist()))
    elif frame.row_names.origin is None and frame.row_names.na is None:
        row_names = cut_up(frame.row_names.take(order), slices)
    else:
        row_names = [row_names_at(frame.row_names, order[own]) for own in slices]
    return [
        Vector("list", object_array(own), None, {**model, "row.names": names})
        for names, *own in zip(row_names, *columns, strict=True)
    ]
