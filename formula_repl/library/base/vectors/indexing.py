"""`[`, `[[` and `$`, their assignments, and their methods for data frames."""

from formula_repl.errors import RxError, advise, listing, suggestion
from formula_repl.runtime.assignment import name_in
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.compiler.cells import cell_of
from formula_repl.runtime.compiler.parts import part_of
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import QuickRoute
from formula_repl.runtime.hints import DATA_TABLE_HINT
from formula_repl.syntax.nodes import Call
from formula_repl.values import frame_index
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import NULL, Value, Vector, scalar
from formula_repl.values.environment import LazyDots, Promise
from formula_repl.values.extract import extract, extract_element, member, subsettable
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.held import Held
from formula_repl.values.language import Language
from formula_repl.values.record import Record
from formula_repl.values.replace import replace, replace_element, replace_member
from formula_repl.values.subscripts import Subscript


def subscripts_of(dots: LazyDots) -> list[Subscript]:
    return [None if promise.is_empty else promise.force() for _, promise in dots]


def _quick(operator: str) -> QuickRoute:
    """For one element, as in `sapply(results, "[", 2)`."""

    def route(x: Held, i: Held, /) -> Held | None:
        is_bare = type(x) is Vector and "class" not in x.attrs
        return part_of(x, operator, (i,)) if is_bare and cell_of(x, (i,)) is not None else None

    return route


@builtin("[", generic=True, quick=_quick("["))
def select(x: Value, dots: LazyDots, drop: bool = True) -> Value:
    """Select elements by position, by name or with TRUE. A negative position leaves one out.

    > c(a = 1, b = 2, c = 3)[-2]
    a c
    1 3
    """
    if x is NULL:
        return NULL
    result = extract(subsettable(x), subscripts_of(dots), drop=drop)
    return x.with_parts(result) if isinstance(x, Language) else result


@builtin("[[", generic=True, quick=_quick("[["))
def select_element(x: Value, dots: LazyDots, exact: bool = True) -> Value:
    """One element, by position or by its full name.

    > list(a = 1, b = "two")[["b"]]
    [1] "two"
    """
    subscripts = subscripts_of(dots)
    if is_frame(x) and len(subscripts) == 2:
        column = extract_element(x, subscripts[1:])
        row = frame_index.row_positions(Frame.from_value(x), subscripts[0]).positions
        return extract_element(column, [Vector("integer", row + 1)])
    return extract_element(x, subscripts, exact=exact)


@builtin("$", generic=True)
def select_member(x: Value, name: Promise) -> Value:
    """A part of a list or a column of a data frame. The name may be abbreviated.

    > list(slope = 2.5)$sl
    [1] 2.5
    """
    found = member(x, wanted := _member_name(name))
    if found is NULL and is_frame(x) and (hint := suggestion(wanted, as_vector(x).names or ())):
        advise(f"there is no column '{wanted}', so this is NULL. {hint}")
    return found


@builtin("[<-", generic=True)
def assign_selection(x: Value, dots: LazyDots, value: Value) -> Value:
    """Replace the selected elements, lengthening x if need be.

    > x <- 1:3; x[5] <- 9L; x
    [1]  1  2  3 NA  9
    """
    result = replace(as_vector(x) if x is NULL else subsettable(x), subscripts_of(dots), value)
    return x.with_parts(result) if isinstance(x, Language) else result


@builtin("[[<-", generic=True)
def assign_element(x: Value, dots: LazyDots, value: Value) -> Value:
    """Replace one element. In a list, NULL removes it.

    > x <- list(1, 2); x[[1]] <- NULL; length(x)
    [1] 1
    """
    return replace_element(x, subscripts_of(dots), value)


@builtin("$<-", generic=True)
def assign_member(x: Value, name: Promise, value: Value) -> Value:
    """Set a part of a list or a column of a data frame. NULL removes it.

    > d <- data.frame(x = 1:2); d$y <- d$x * 10; d$y
    [1] 10 20
    """
    if is_frame(x):
        column = scalar(_member_name(name))
        return frame_index.replace_columns(Frame.from_value(x), column, [value]).to_value()
    return replace_member(x, _member_name(name), value)


@builtin("[.factor")
def select_from_factor(x: Vector, dots: LazyDots, drop: bool = False) -> Value:
    """Select from a factor; `drop` also forgets the levels that are then unused."""
    result = extract(x, subscripts_of(dots))
    if not drop:
        return result
    return Factor.from_value(result).drop_unused().to_value().with_names(result.name_vector)


@builtin("[.data.frame")
def select_from_frame(
    context: Context, x: Frame, dots: LazyDots, drop: bool | None = None
) -> Value:
    """`d[columns]` or `d[rows, columns]`."""
    subscripts = _frame_subscripts(dots)
    if len(subscripts) == 2:
        return _class_last(frame_index.extract_cells(x, subscripts[0], subscripts[1], drop))
    if subscripts[0] is not None and len(subscripts[0].dim or ()) == 2:
        return extract(as_vector(context.call("as.matrix", x)), subscripts)
    return _class_last(frame_index.select_columns(x, subscripts[0]).to_value())


@builtin("[<-.data.frame")
def assign_into_frame(x: Frame, dots: LazyDots, value: Value) -> Frame:
    """`d[columns] <- value`, `d[rows, columns] <- value` or `d[mask] <- value`."""
    *rows, columns = _frame_subscripts(dots)
    if not rows and isinstance(columns, Vector) and len(columns.dim or ()) == 2:
        if columns.kind != "logical":
            raise RxError("only a logical matrix can choose the cells of a data frame to replace")
        return frame_index.replace_where(x, columns, value)
    return frame_index.replace_cells(x, rows[0] if rows else None, columns, value)


@builtin("[[<-.data.frame")
def assign_frame_element(x: Frame, dots: LazyDots, value: Value) -> Frame:
    """`d[[column]] <- value` or `d[[row, column]] <- value`."""
    *rows, column = _frame_subscripts(dots)
    if column is None or len(column) != 1:
        raise RxError("[[ ]] takes one column")
    if rows:
        return frame_index.replace_cells(x, rows[0], column, value)
    return frame_index.replace_columns(x, column, [value])


@builtin("@", "@<-")
def slot(dots: LazyDots) -> Value:
    """S4 objects are not supported, but `@` reads the parts of a fit that is one in R.

    > tryCatch(cars@speed, error = function(e) "refused")
    [1] "refused"
    """
    promises = [promise for _, promise in dots]
    if len(promises) == 2 and isinstance(fit := promises[0].force(), Record):
        if (name := name_in(promises[1].node)) in (fit.names or ()):
            return fit.element((fit.names or []).index(name or ""))
        raise RxError(
            f"the slot '{name}' is not provided", hint=f"It has {listing(fit.names or ())}."
        )
    raise RxError("@ reads a slot of an S4 object, and those are not supported", hint="Try $.")


def _class_last(x: Value) -> Value:
    """The order of attributes that R leaves on part of a data frame."""
    if not is_frame(x):
        return x
    attrs = dict(x.attrs)
    attrs["class"] = attrs.pop("class")
    return x.with_attrs(attrs)


def _frame_subscripts(dots: LazyDots) -> list[Subscript]:
    for name, _ in dots:
        if name in ("by", "keyby", ".SDcols"):
            raise RxError("a data frame cannot be indexed by groups", hint=DATA_TABLE_HINT)
    if len(dots) > 2:
        raise RxError("incorrect number of dimensions", hint="A data frame has rows and columns.")
    for name, promise in dots:
        if name not in (None, "i", "j"):
            hint = f"To choose rows by a value, write d[d${name} == value, ]."
            raise RxError(f"unused argument ({name} = ...)", promise.node.span, hint=hint)
    # As in R, the columns are drawn before the rows.
    if len(dots) == 2 and isinstance((columns := dots.arguments[1].promise).node, Call):
        columns.force()
    return subscripts_of(dots) or [None]


def _member_name(name: Promise) -> str:
    if (text := name_in(name.node)) is None:
        raise RxError("the right side of $ must be a name")
    return text
