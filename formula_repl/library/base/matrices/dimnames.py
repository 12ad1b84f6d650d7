"""The names of the rows and columns of matrices and data frames."""

from itertools import cycle, islice
from string import ascii_uppercase

from formula_repl.errors import RxError
from formula_repl.library.base.vectors.attributes import set_attribute
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.core import NULL, Value, Vector, is_list, list_of, strings
from formula_repl.values.frame import Frame, RowNumbers, is_frame
from formula_repl.values.frame_build import checked_row_names
from formula_repl.values.matrix import row_count


@builtin("dimnames", generic=True)
def dimnames(x: Value) -> Value:
    """The labels along each dimension, as a list.

    > dimnames(cars)[[2]]
    [1] "speed" "dist"
    """
    if not is_frame(x):
        return x.attrs.get("dimnames", NULL)
    frame = Frame.from_value(x)
    return list_of([frame.row_labels, strings(frame.names)])


@builtin("dimnames<-", generic=True)
def set_dimnames(context: Context, x: Value, value: Value) -> Value:
    """Label each dimension.

    > m <- diag(1); dimnames(m) <- list("a", "b"); m
      b
    a 1
    """
    if not is_frame(x):
        return set_attribute(x, "dimnames", value)
    if value.type_name != "list" or len(value) != 2:
        raise RxError("invalid 'dimnames' given for data frame")
    rows, columns = as_vector(value).data
    return set_colnames(context, set_rownames(x, rows), columns)


@builtin("rownames", "row.names", "colnames")
def axis_names(context: Context, x: Value) -> Value:
    """The names of the rows, or of the columns.

    > rownames(mtcars)[1:2]
    [1] "Mazda RX4"     "Mazda RX4 Wag"
    """
    labels, axis = as_vector(dimnames(x)), int(context.name == "colnames")
    return labels.element(axis) if axis < len(labels) else NULL


@builtin("rownames<-", "row.names<-")
def set_rownames(x: Value, value: Value) -> Value:
    """Name the rows. NULL numbers a data frame's rows afresh.

    > d <- cars[9:10, ]; rownames(d) <- NULL; rownames(d)
    [1] "1" "2"
    """
    if not is_frame(x):
        return _with_labels(x, 0, value)
    if value is NULL:
        return x.with_attr("row.names", RowNumbers(row_count(x)))
    if len(value) != row_count(x):
        hint = f"There are {len(value)} names for {row_count(x)} rows."
        raise RxError("invalid 'row.names' length", hint=hint)
    return x.with_attr("row.names", checked_row_names(as_vector(value), row_count(x)))


@builtin("colnames<-")
def set_colnames(context: Context, x: Value, value: Value) -> Value:
    """Name the columns.

    > m <- t(1:2); colnames(m) <- c("a", "b"); m
         a b
    [1,] 1 2
    """
    return context.call("names<-", x, value=value) if is_frame(x) else _with_labels(x, 1, value)


@builtin("provideDimnames")
def provide_dimnames(
    context: Context, x: Vector, sep: str = "", base: Vector | None = None, unique: bool = True
) -> Value:
    """Label each dimension that has no labels, from the vectors in the list `base`, in turn.

    > rownames(provideDimnames(diag(2)))
    [1] "A" "B"
    """
    sources = (
        [text_items(item) for item in base.data] if base and is_list(base) else [[*ascii_uppercase]]
    )
    if not sources or not all(sources) or (base is not None and not is_list(base)):
        raise RxError("'base' must be a list of labels")
    for axis, (size, labels) in enumerate(zip(x.dim or (), x.dimnames, strict=True)):
        if labels is None and size:
            new: Value = strings(islice(cycle(sources[axis % len(sources)]), size))
            new = context.call("make.unique", new, sep=sep) if unique else new
            x = as_vector(_with_labels(x, axis, new))
    return x


def _with_labels(x: Value, axis: int, labels: Value) -> Value:
    if len(x.dim or ()) <= axis:
        if labels is NULL:
            return x
        problem = ("'rownames' on an object with no", "'colnames' on an object with less than two")
        raise RxError(f"attempt to set {problem[axis]} dimensions")
    entries: list[Value] = [names or NULL for names in as_vector(x).dimnames]
    entries[axis] = labels
    return set_attribute(x, "dimnames", list_of(entries, as_vector(dimnames(x)).name_vector))
