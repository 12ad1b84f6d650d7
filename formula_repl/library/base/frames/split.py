"""Splitting into groups, and putting the pieces back."""

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.base.frames.groups import index_list, pieces_of, unit_count
from formula_repl.library.base.vectors.factors import crossed, factor_of
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.dispatch import has_script_method
from formula_repl.values.coerce import as_vector
from formula_repl.values.combine import concatenate
from formula_repl.values.core import Value, Vector, list_of
from formula_repl.values.extract import element_attributes
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.grouping import Groups
from formula_repl.values.ragged import Ragged
from formula_repl.values.stacking import stack_frames
from formula_repl.values.times import in_unit_of


def _splitting_factor(
    context: Context, f: Value, x: Vector, drop: bool, sep: str = ".", lex_order: bool = False
) -> Factor:
    factors = [factor_of(context, as_vector(part)) for part in index_list(context, f, x).data]
    if len(factors) == 1:
        return factors[0].drop_unused() if drop else factors[0]
    return crossed(factors, sep, drop=drop, first_slowest=lex_order)


@builtin("split", "split.default", generic=True)
def split(
    context: Context,
    x: Vector,
    f: Value,
    drop: bool = False,
    sep: str = ".",
    lex_order: bool = False,
) -> Vector:
    """A list with the elements, or the rows of a data frame, for each group.

    > split(1:4, c("a", "b"))$b
    [1] 2 4
    """
    factor, length = _splitting_factor(context, f, x, drop, sep, lex_order), unit_count(x)
    if length and not len(factor.codes):
        raise RxError("group length is 0 but data length > 0")
    if length % max(len(factor.codes), 1):
        warn("data length is not a multiple of split variable")
    codes = factor.codes if len(factor.codes) == length else np.resize(factor.codes, length)
    groups = Groups(codes, len(factor.levels))
    if not is_frame(x) and has_script_method("[", x, context.env):
        return list_of((context.call("[", x, rows + 1) for rows in groups.rows()), factor.labels)
    if not x.attrs and x.kind != "list":
        return Ragged(x.take(groups.order()), groups.segments()).with_names(factor.labels)
    return list_of(pieces_of(x, groups), factor.labels)


@builtin("split<-")
def replace_pieces(
    context: Context, x: Vector, f: Value, drop: bool = False, *, value: Vector
) -> Value:
    """Put each element of `value` in the place of one group.

    > x <- 1:4; split(x, c("a", "b")) <- list(0, 9); x
    [1] 0 9 0 9
    """
    if not len(value):
        raise RxError("replacement has length zero")
    factor = _splitting_factor(context, f, x, drop)
    groups = Groups(np.resize(factor.codes, unit_count(x)), len(factor.levels))
    columns = [np.arange(len(x)) + 1] * is_frame(x)
    result: Value = x
    for turn, rows in enumerate(groups.rows()):
        piece = value.element(turn % len(value))
        result = context.call("[<-", result, rows + 1, *columns, value=piece)
    return result


@builtin("unsplit")
def unsplit(context: Context, value: Vector, f: Value, drop: bool = False) -> Vector:
    """Put the pieces from `split` back in their places.

    > unsplit(list(a = c(1, 3), b = 2), c("a", "b", "a"))
    [1] 1 2 3
    """
    groups = Groups.of_factor(_splitting_factor(context, f, value, drop))
    pieces = [as_vector(value.element(place)) for place in range(len(value))]
    if not pieces or [unit_count(piece) for piece in pieces] != groups.counts().tolist():
        raise RxError("the pieces do not have the sizes of the groups")
    places = np.full(len(groups.codes), -1)
    places[groups.order()] = np.arange(groups.counts().sum())
    if not all(map(is_frame, pieces)):
        pieces = [in_unit_of(piece, pieces[0]) for piece in pieces]
        return concatenate(pieces).take_or_na(places).with_attrs(element_attributes(pieces[0]))
    frames = [Frame.from_value(piece) for piece in pieces]
    joined = stack_frames(frames).take_rows(places, renumber=True)
    row_names = concatenate([frame.row_names for frame in frames]).take_or_na(places)
    return Frame(joined.names, joined.columns, row_names, frames[0].attrs).to_value()
