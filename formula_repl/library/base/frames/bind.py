"""Joining vectors, matrices and data frames by columns or by rows."""

from formula_repl.runtime.builtins.converters import Dots, NoEffect
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.dispatch import find_method
from formula_repl.syntax.deparse import label
from formula_repl.syntax.nodes import EMPTY, Name, Node
from formula_repl.values.bind import Piece, bind_columns, bind_rows
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import NULL, Value, Vector, list_of
from formula_repl.values.environment import LazyDots
from formula_repl.values.factor import text_as_factor
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.frame_bind import bind_frames
from formula_repl.values.tibble import regrouped, repaired


@builtin("cbind", "rbind")
def bind(context: Context, dots: LazyDots, deparse_level: int = 1) -> Value:
    """Join as columns or as rows. With a data frame among the pieces, the result is one.

    > x <- 1:2
    > cbind(x, square = x^2)
         x square
    [1,] 1      1
    [2,] 2      4
    """
    given = [(name, promise) for name, promise in dots if promise.node is not EMPTY]
    pieces, has_cells = [], False
    for name, promise in given:
        value = promise.force()
        if value.attrs and (found := find_method(context.name, value.classes, context.env)):
            return context.call_with(found[0], given)
        has_cells = has_cells or value is not NULL
        pieces.append(Piece(name or _label(promise.node, deparse_level), _cells(value)))
    if not has_cells:
        return NULL
    return bind_columns(pieces) if context.name == "cbind" else bind_rows(pieces)


@builtin("cbind.data.frame")
def cbind_frames(context: Context, dots: LazyDots) -> Value:
    """Join side by side as a data frame, leaving the columns' names as they are.

    > cbind.data.frame(n = 1, label = "a")
      n label
    1 1     a
    """
    return context.call_with("data.frame", [*dots, ("check.names", False)])


@builtin("cbind.grouped_df")
def cbind_grouped(context: Context, dots: LazyDots) -> Frame:
    """Join side by side as a tibble, with the groups of the first grouped table.

    > group_vars(cbind(group_by(cars, speed), id = 1:50))
    [1] "speed"
    """
    grouped = next((p.force() for _, p in dots if p.force().inherits("grouped_df")), NULL)
    joined, source = Frame.from_value(cbind_frames(context, dots)), Frame.from_value(grouped)
    return regrouped(Frame(repaired(joined.names), joined.columns, None, source.attrs))


@builtin("rbind.data.frame")
def rbind_frames(
    dots: Dots,
    deparse_level: NoEffect[int] = 1,
    make_row_names: bool = True,
    stringsAsFactors: bool = False,
) -> Frame:
    """Stack data frames, lists and vectors, matching columns by name.

    > rbind.data.frame(list(n = 1), list(n = 2))
      n
    1 1
    2 2
    """
    pieces = [Piece(name or "", as_vector(value)) for name, value in dots]
    frame = bind_frames(pieces, make_row_names=make_row_names)
    if not stringsAsFactors or any(is_frame(value) and len(value) for value in dots.values):
        return frame
    columns = (text_as_factor(c) for c in frame.columns)
    return frame.with_columns(frame.names, columns)


def _label(code: Node, deparse_level: int) -> str:
    if isinstance(code, Name) and deparse_level:
        return code.name
    return label(code) if deparse_level == 2 else ""


def _cells(value: Value) -> Vector:
    if isinstance(value, Vector):
        return value
    return as_vector(value) if value is NULL else list_of([value])
