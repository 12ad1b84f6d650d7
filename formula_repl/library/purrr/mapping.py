"""`map` and its relatives."""

from collections.abc import Iterable, Sequence
from itertools import cycle, islice
from typing import Literal

from formula_repl.errors import RxError
from formula_repl.library.base.frames.for_all import for_all_elements, for_all_rows
from formula_repl.library.dplyr.joins import bind_rows
from formula_repl.library.purrr.lists import list_cbind, plucker
from formula_repl.library.rlang.quoting import as_function
from formula_repl.runtime.builtins.converters import Dot, Dots
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import OWN_VALUE, Context
from formula_repl.syntax.nodes import Arg
from formula_repl.values.coerce import as_kind, as_vector, describe
from formula_repl.values.combine import concatenate
from formula_repl.values.core import (
    NULL,
    SHAPE_ATTRIBUTES,
    Kind,
    Scalar,
    Value,
    Vector,
    integers,
    is_list,
    list_of,
)
from formula_repl.values.environment import LazyDots, Promise
from formula_repl.values.extract import element_at
from formula_repl.values.frame import Frame
from formula_repl.values.held import Held, boxed, each_held
from formula_repl.values.ragged import is_ragged
from formula_repl.values.tibble import common_size

_KINDS: dict[str, Kind] = {"lgl": "logical", "int": "integer", "dbl": "double", "chr": "character"}


def _results(
    context: Context,
    inputs: Sequence[Vector],
    function: Value,
    dots: Dots,
    parameters: Sequence[str] | None = None,
) -> Vector:
    size = common_size([vector.bare() for vector in inputs])
    if any(len(vector) not in (1, size) for vector in inputs):
        raise RxError("the inputs must have the same length")
    rows = zip(*(islice(cycle(_elements(vector)), size) for vector in inputs), strict=True)
    names = inputs[0].name_vector if len(inputs[0]) == size else None
    if isinstance(function, Vector) and len(function):
        steps = map(function.element, range(len(function)))
        pluck = plucker(context, steps, dots.named.get(".default", NULL))
        return list_of([pluck(boxed(row[0])) for row in rows], names)
    called = as_function(context, function)
    varying = [Arg(tag or None, OWN_VALUE) for tag in parameters or [""] * len(inputs)]
    run = context.repeater(called, varying, [(n, Promise.of(v, context.env)) for n, v in dots])
    return list_of([boxed(run(*row)) for row in rows], names)


def _elements(x: Vector) -> Iterable[Held]:
    if x.kind == "list" or x.attrs.keys() <= SHAPE_ATTRIBUTES:
        return each_held(x)
    return (element_at(x, place) for place in range(len(x)))


def _simplified(results: Vector, function_name: str) -> Vector:
    """The list as the type of vector that the function's name ends with, if any."""
    if function_name.endswith(("_df", "_dfr")):
        return bind_rows(Dots([Dot(None, results)]), None).to_value()
    if function_name.endswith("_dfc"):
        return list_cbind(results).to_value()
    if (kind := _KINDS.get(function_name[-3:])) is None:
        return results
    for place, result in enumerate(results.data.tolist(), 1):
        if not _fits(result, kind):
            raise RxError(f"result {place} must be one {kind} value, not {describe(result)}")
    return as_kind(concatenate(list(results.data)), kind).with_names(results.name_vector)


def _fits(result: Value, kind: Kind) -> bool:
    if type(result) is Scalar and (result.kind, kind) in ((kind, kind), ("integer", "double")):
        return True
    if not isinstance(result, Vector) or len(result) != 1 or is_list(result):
        return False
    if result.kind == kind or result.na is not None:
        return True
    is_number = "character" not in (kind, result.kind)
    return is_number and as_kind(result, kind).items() == result.items()


@builtin("map", "map_dbl", "map_int", "map_chr", "map_lgl", "map_dfc", snake_case=True)
def map_(context: Context, _x: Vector, _f: Value, dots: Dots) -> Vector:
    """Apply a function or a formula to each element, or take a named part of each.

    > map_dbl(cars, ~ max(.x) / 5)
    speed  dist
        5    24
    """
    return _mapped(context, [_x], _f, dots, context.name)


def _mapped(
    context: Context,
    inputs: Sequence[Vector],
    function: Value,
    dots: Dots,
    name: str,
    parameters: Sequence[str] | None = None,
) -> Vector:
    """The results, as the type of vector that `name` ends with."""
    if (kind := _KINDS.get(name[-3:])) and not len(dots):
        found = _at_once(context, inputs, function, parameters)
        if found and (found.kind, kind) in ((kind, kind), ("integer", "double")):
            return as_kind(found, kind).with_names(inputs[0].name_vector)
    return _simplified(_results(context, inputs, function, dots, parameters), name)


def _at_once(
    context: Context, inputs: Sequence[Vector], function: Value, parameters: Sequence[str] | None
) -> Vector | None:
    """One value for each element, if one pass can find them."""
    x, *others = inputs
    if not isinstance(function, Vector):
        called = as_function(context, function)
        if others or parameters:
            return for_all_rows(context, called, inputs, parameters)
        return for_all_elements(context, called, x, LazyDots([]))
    if not (is_ragged(x) and len(function) == 1 and function.is_numeric):
        return None
    place = function.data[0]
    return x.at(int(place) - 1) if place >= 1 and (x.segments.counts >= place).all() else None


@builtin(
    "map2", "map2_dbl", "map2_int", "map2_chr", "map2_lgl", "map2_df", "map2_dfr", snake_case=True
)
def map2(context: Context, _x: Vector, _y: Vector, _f: Value, dots: Dots) -> Vector:
    """Apply a function or a formula to each pair of elements.

    > map2_dbl(1:2, 3:4, ~ .x * .y)
    [1] 3 8
    """
    return _mapped(context, [_x, _y], _f, dots, context.name)


@builtin(
    "pmap", "pmap_dbl", "pmap_chr", "pmap_int", "pmap_lgl", "pmap_df", "pmap_dfr", snake_case=True
)
def pmap(context: Context, _l: Vector, _f: Value, dots: Dots) -> Vector:
    """Apply a function to each row of a data frame, or across the vectors of a list.

    > pmap_dbl(head(cars, 2), function(speed, dist) dist / speed)
    [1] 0.5 2.5
    """
    if not is_list(_l) or not len(_l):
        raise RxError("`.l` must be a list of vectors")
    inputs = [as_vector(vector) for vector in _l.data]
    return _mapped(context, inputs, _f, dots, context.name, _l.names)


@builtin("imap", "imap_dbl", "imap_chr", "imap_dfr", "imap_int", snake_case=True)
def imap(context: Context, _x: Vector, _f: Value, dots: Dots) -> Vector:
    """Apply a function to each element and its name, or its position if there are no names.

    > imap_chr(c("a", "b"), ~ paste(.y, .x))
    [1] "1 a" "2 b"
    """
    return map2(context, _x, _x.name_vector or integers(range(1, len(_x) + 1)), _f, dots)


@builtin("keep", "discard", snake_case=True)
def keep(context: Context, _x: Vector, _p: Value, dots: Dots) -> Value:
    """The elements that pass a test, or for `discard`, those that fail it.

    > names(keep(iris, is.factor))
    [1] "Species"
    """
    passed = _mapped(context, [_x], _p, dots, "map_lgl")
    if passed.na is not None:
        raise RxError("`.p` must give TRUE or FALSE, not NA")
    return context.call("[", _x, passed.data == (context.name == "keep"))


@builtin("reduce", snake_case=True)
def reduce(
    context: Context,
    _x: Vector,
    _f: Value,
    dots: Dots,
    _init: Value | None = None,
    _dir: Literal["forward", "backward"] = "forward",
) -> Value:
    """Combine the elements into one, two at a time from the left, or "backward" from the right.

    > reduce(1:4, `*`)
    [1] 24
    """
    order = slice(None, None, 1 if _dir == "forward" else -1)
    items = [*([_init] if _init else []), *(element_at(_x, i) for i in range(len(_x))[order])]
    if not items:
        raise RxError("`.x` is empty, and no `.init` is given")
    function, result = context.calling(as_function(context, _f), dots, 2), items[0]
    for item in items[1:]:
        result = function(*[result, item][order])
    return result


@builtin("list_rbind", snake_case=True)
def list_rbind(x: Vector, *, names_to: str | None = None) -> Frame:
    """Bind a list of data frames as rows.

    > nrow(list_rbind(list(cars, cars)))
    [1] 100
    """
    return bind_rows(Dots([Dot(None, x)]), names_to)


@builtin("map_df", "map_dfr", snake_case=True)
def map_rows(context: Context, _x: Vector, _f: Value, dots: Dots, _id: str | None = None) -> Frame:
    """Apply a function to each element, and bind the results as rows.

    > map_dfr(1:2, ~ data.frame(square = .x^2))
      square
    1      1
    2      4
    """
    return bind_rows(Dots([Dot(None, _results(context, [_x], _f, dots))]), _id)


@builtin("walk", snake_case=True)
def walk(context: Context, _x: Vector, _f: Value, dots: Dots) -> Invisible:
    """Apply a function to each element for what it prints or draws.

    > walk(1:2, print)
    [1] 1
    [1] 2
    """
    _results(context, [_x], _f, dots)
    return Invisible(_x)


@builtin("walk2", snake_case=True)
def walk2(context: Context, _x: Vector, _y: Vector, _f: Value, dots: Dots) -> Invisible:
    """Apply a function to each pair of elements for what it prints or draws.

    > walk2(1, 2, ~ print(.x + .y))
    [1] 3
    """
    _results(context, [_x, _y], _f, dots)
    return Invisible(_x)


@builtin("iwalk", snake_case=True)
def iwalk(context: Context, _x: Vector, _f: Value, dots: Dots) -> Invisible:
    """Apply a function to each element and its name, for what it prints or draws.

    > iwalk(c(a = 1), ~ print(.y))
    [1] "a"
    """
    imap(context, _x, _f, dots)
    return Invisible(_x)
