"""Making data frames."""

from formula_repl.errors import RxError
from formula_repl.printing.layout import pad_all
from formula_repl.printing.style import Style
from formula_repl.printing.values.cells import cell_texts
from formula_repl.runtime.builtins.converters import Dots, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse_lines, label
from formula_repl.syntax.nodes import EMPTY, Call, Name, Node
from formula_repl.values.coerce import as_text, as_vector, text_items
from formula_repl.values.core import NULL, Value, Vector, integers, is_list, list_of, strings
from formula_repl.values.environment import LazyDots
from formula_repl.values.extract import elements_at, extract_element
from formula_repl.values.factor import Factor, text_as_factor
from formula_repl.values.frame import Frame, RowNumbers, is_frame
from formula_repl.values.frame_build import (
    build_frame,
    checked_row_names,
    make_names,
    matrix_as_frame,
    table_as_frame,
)
from formula_repl.values.frame_index import replace_columns
from formula_repl.values.grouping import grid_places
from formula_repl.values.matrix import shaped
from formula_repl.values.record import wrap


@builtin("data.frame")
def data_frame(
    context: Context,
    dots: LazyDots,
    row_names: Vector | None = None,
    check_rows: bool = False,
    check_names: bool = True,
    fix_empty_names: bool = True,
    stringsAsFactors: bool = False,
) -> Frame:
    """Put columns side by side. A shorter one is repeated.

    > data.frame(x = 1:2, group = "a")
      x group
    1 1     a
    2 2     a
    """
    given = [(name, promise) for name, promise in dots if promise.node is not EMPTY]
    pieces = [
        (name, column_title(p.node) if fix_empty_names and not name else "", p.force())
        for name, p in given
    ]
    frame = build_frame(pieces)
    if check_rows:
        _require_same_row_names([build_frame([piece]) for piece in pieces])
    if row_names is not None:
        frame = with_row_names(frame, row_names)
    elif context.code_of("row.names") is not None:
        frame = Frame(frame.names, frame.columns, RowNumbers(frame.nrow))
    if check_names:
        valid = zip(frame.names, make_names(frame.names), strict=True)
        names = (new if old or fix_empty_names else "" for old, new in valid)
        frame = frame.with_columns(names, frame.columns)
    return with_text_as_factors(frame) if stringsAsFactors else frame


def _require_same_row_names(parts: list[Frame]) -> None:
    if len({tuple(text_items(part.row_names)) for part in parts if part.has_row_names}) > 1:
        raise RxError("mismatch of row names in arguments of 'data.frame'")


def with_row_names(frame: Frame, row_names: Vector) -> Frame:
    """`row_names` gives the names themselves, or the one column that holds them."""
    if len(row_names) == 1 and frame.nrow != 1 and frame.columns:
        column = as_vector(extract_element(frame.to_value(), [row_names]))
        frame, row_names = replace_columns(frame, row_names, [NULL]), column
    count = frame.nrow if frame.columns else len(row_names)
    return Frame(frame.names, frame.columns, checked_row_names(row_names, count), frame.attrs)


def with_text_as_factors(frame: Frame) -> Frame:
    columns = (text_as_factor(column) for column in frame.columns)
    return frame.with_columns(frame.names, columns)


@builtin("as.data.frame", generic=True)
def as_data_frame(
    context: Context,
    x: Vector,
    row_names: Vector | None = None,
    optional: bool = False,
    *,
    stringsAsFactors: bool = False,
    col_names: Strings | None = None,
    check_names: bool = True,
) -> Frame:
    """Turn a matrix, list or vector into a data frame. A table gives a row for each cell.

    > as.data.frame(table(cyl = mtcars$cyl))
      cyl Freq
    1   4   11
    2   6    7
    3   8   14
    """
    if is_frame(x):
        frame = plain_frame(Frame.from_value(x))
    else:
        if col_names is not None and len(col_names) != len(x):
            raise RxError(f"there are {len(col_names)} 'col.names' for {len(x)} elements")
        frame = _converted(x if col_names is None else x.with_names(col_names), context)
        if x.kind == "list" and check_names and not optional:
            frame = frame.with_columns(make_names(frame.names), frame.columns)
        frame = with_text_as_factors(frame) if stringsAsFactors else frame
    if row_names is None:
        return frame
    return Frame(frame.names, frame.columns, checked_row_names(row_names, frame.nrow))


@builtin("as.data.frame.table")
def as_long_frame(x: Vector, *, responseName: str = "Freq", stringsAsFactors: bool = True) -> Frame:
    """Any array as a data frame with a row for each cell."""
    frame = table_as_frame(x if x.dim else shaped(x, [len(x)], x.name_vector), responseName)
    *labels, counts = frame.columns
    return (
        frame
        if stringsAsFactors
        else frame.with_columns(frame.names, [*map(as_text, labels), counts])
    )


@builtin("as.data.frame.matrix")
def as_wide_frame(x: Vector, *, stringsAsFactors: bool = False) -> Frame:
    """A matrix or a two-way table as a data frame of the same shape."""
    if len(x.dim or ()) != 2:
        raise RxError("as.data.frame.matrix() needs rows and columns")
    frame = matrix_as_frame(x)
    return with_text_as_factors(frame) if stringsAsFactors else frame


def plain_frame(frame: Frame) -> Frame:
    """The same columns with no class but data.frame, and no groups."""
    attrs = {name: value for name, value in frame.attrs.items() if name != "groups"}
    attrs["class"] = strings(["data.frame"])
    return Frame(frame.names, frame.columns, frame.row_names, attrs)


def _converted(x: Vector, context: Context) -> Frame:
    if context.value_of("x") is NULL:
        return Frame([], [])
    if len(x.dim or ()) == 2:
        return matrix_as_frame(x)
    if len(x.dim or ()) > 2:
        raise RxError("an array of more than two dimensions needs as.table() first")
    code = context.code_of("x")
    return build_frame([(None, label(code) if code else "x", x)])


@builtin("is.data.frame")
def is_data_frame(x: Value) -> bool:
    """Is this a data frame?

    > is.data.frame(cars)
    [1] TRUE
    """
    return x.inherits("data.frame")


@builtin("expand.grid")
def expand_grid(dots: Dots, KEEP_OUT_ATTRS: bool = True, stringsAsFactors: bool = True) -> Frame:
    """A row for every combination of the values. The first column varies fastest.

    > expand.grid(dose = 1:2, sex = "F")
      dose sex
    1    1   F
    2    2   F
    """
    given = list_of(dots.values, dots.names)
    if len(given) == 1 and is_list(given.data[0]):
        given = given.data[0]
    names = [name or f"Var{i}" for i, name in enumerate(given.names or [""] * len(given), 1)]
    vectors = [as_vector(value) for value in given.data]
    sizes = [len(vector) for vector in vectors]
    sources = [_in_given_order(v) if stringsAsFactors else v for v in vectors]
    frame = Frame(names, map(elements_at, sources, grid_places(sizes)))
    if KEEP_OUT_ATTRS and names:
        labels = {
            name: [f"{name}={text}" for text in _grid_labels(vector)]
            for name, vector in zip(names, vectors, strict=True)
        }
        extents = integers(sizes, given.names)
        frame.attrs = {"out.attrs": wrap({"dim": extents, "dimnames": labels}), **frame.attrs}
    return frame


def _grid_labels(vector: Vector) -> list[str]:
    if vector.kind not in ("double", "integer") or vector.classes:
        return text_items(vector)
    return pad_all(cell_texts(vector, Style()))


def _in_given_order(vector: Vector) -> Vector:
    if vector.kind != "character":
        return vector
    levels = [text for text in dict.fromkeys(vector.items()) if text is not None]
    return Factor.from_value(vector).with_levels(levels).to_value()


@builtin("I")
def as_is(x: Value) -> Value:
    """Protect a value: in a formula, arithmetic inside I() means arithmetic.

    > names(coef(lm(dist ~ I(speed^2), cars)))
    [1] "(Intercept)" "I(speed^2)"
    """
    return x if x.inherits("AsIs") else x.with_class("AsIs", *x.classes)


def column_title(node: Node) -> str:
    """The name of a column that was given none."""
    if isinstance(node, Call) and node.head == "I" and len(node.args) == 1:
        node = node.args[0].value
    return node.name if isinstance(node, Name) else deparse_lines(node)[0]
