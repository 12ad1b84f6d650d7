"""Calling a function on each element of a list or vector."""

from collections.abc import Iterable, Sequence
from itertools import cycle, islice
from typing import Literal

from formula_repl.errors import RxError, warn
from formula_repl.library.base.frames.for_all import as_ragged, for_all_elements, for_all_rows
from formula_repl.runtime.builtins.converters import Dots, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import OWN_VALUE, Context
from formula_repl.syntax.nodes import Arg, Name, call
from formula_repl.values.coerce import KIND_RANK, as_kind, as_text, as_vector, class_of
from formula_repl.values.combine import concatenate
from formula_repl.values.core import NULL, Scalar, Value, Vector, is_list, list_of
from formula_repl.values.environment import Closure, Environment, Function, LazyDots, Promise
from formula_repl.values.held import Held, boxed, each_held, gathered
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import shaped
from formula_repl.values.replace import lengthen

Simplify = Literal["array"] | bool

# What a function sees if it asks for its argument's code.
_ELEMENT = call("[[", Name("X"), Name("i"))


def elements_of(context: Context, x: Value) -> Vector:
    """Anything as a list. Each element of a factor or of dates keeps its class."""
    if isinstance(x, Vector) and not x.classes:
        return as_kind(x.bare(), "list").with_names(x.name_vector)
    return as_vector(context.call("as.list", x))


def walked(context: Context, x: Value) -> Vector:
    """Like `elements_of`, for `each_held`, which needs no list."""
    return x if isinstance(x, Vector) and not x.classes else elements_of(context, x)


def simplified(context: Context, results: Vector, how: Simplify = True) -> Value:
    """A list of results as a vector or a matrix, if they are all of one length."""
    lengths = set(map(len, results.data.tolist()))
    if not how or len(lengths) != 1 or lengths == {0}:
        return results
    if lengths == {1}:
        joined = context.call("unlist", results, recursive=False)
        return joined if len(joined) == len(results) else results
    cells = as_vector(context.call("unlist", results, recursive=False, **{"use.names": False}))
    cells = as_text(cells) if cells.inherits("factor") else cells
    if len(cells) != len(results) * len(results.data[0]):
        return results
    return _stacked(cells, as_vector(results.data[0]), results, keep_shape=how == "array")


@builtin("lapply")
def lapply(context: Context, X: Value, FUN: Function, dots: LazyDots) -> Vector:
    """Call a function on each element, giving a list.

    > lapply(list(a = 1:3), sum)
    $a
    [1] 6
    """
    if found := as_ragged(context, FUN, X, dots):
        return found
    results, names = _each(context, X, FUN, dots)
    return list_of(map(boxed, results), names)


@builtin("sapply")
def sapply(
    context: Context,
    X: Value,
    FUN: Function,
    dots: LazyDots,
    simplify: Simplify = True,
    USE_NAMES: bool = True,
) -> Value:
    """Call a function on each element, giving a vector or a matrix where the results allow.

    > sapply(cars, max)
    speed  dist
       25   120
    """
    if simplify and (found := for_all_elements(context, FUN, X, dots)) is not None:
        names = X.attr("names") or (_names_from(X) if USE_NAMES else None)
        return found.with_names(names)
    results, names = _each(context, X, FUN, dots)
    return _joined(context, results, names or (_names_from(X) if USE_NAMES else None), simplify)


@builtin("vapply")
def vapply(
    context: Context,
    X: Value,
    FUN: Function,
    FUN_VALUE: Vector,
    dots: LazyDots,
    USE_NAMES: bool = True,
) -> Vector:
    """Like `sapply`, insisting that each result has the type and length of `FUN.VALUE`.

    > vapply(1:3, function(i) i / 2, numeric(1))
    [1] 0.5 1.0 1.5
    """
    found = for_all_elements(context, FUN, X, dots) if len(FUN_VALUE) == 1 else None
    # In one pass, a plain NA that a script gives in place of text would go unnoticed.
    is_doubtful = found and found.na is not None and found.kind == "character"
    if found and found.kind == FUN_VALUE.kind and not (is_doubtful and isinstance(FUN, Closure)):
        return found.with_names((X.attr("names") or _names_from(X)) if USE_NAMES else None)
    helds, names = _each(context, X, FUN, dots)
    names = (names or _names_from(X)) if USE_NAMES else None
    if len(FUN_VALUE) == 1 and (found := gathered(helds)) and found.kind == FUN_VALUE.kind:
        return found.with_names(names)
    results = list_of(map(boxed, helds), names)
    parts = [_like(FUN_VALUE, result, place) for place, result in enumerate(results.data, 1)]
    cells = as_kind(concatenate(parts), FUN_VALUE.kind)
    if len(FUN_VALUE) == 1:
        return cells.with_names(results.name_vector)
    model = FUN_VALUE if FUN_VALUE.attrs or not parts else parts[0].without("dim", "dimnames")
    model = model if USE_NAMES else model.without("names", "dimnames")
    return _stacked(cells, model, results, keep_shape=True)


@builtin("mapply")
def mapply(
    context: Context,
    FUN: Function,
    dots: Dots,
    MoreArgs: Vector | None = None,
    SIMPLIFY: Simplify = True,
    USE_NAMES: bool = True,
) -> Value:
    """Call a function on the first elements of each argument, then the second, and so on.

    > mapply(function(a, b) a + b, 1:3, c(10, 20, 30))
    [1] 11 22 33
    """
    lists = [walked(context, value) for value in dots.values]
    count = _common_length(list(map(len, lists)))
    names = lists[0].name_vector or _names_from(dots.values[0]) if USE_NAMES and count else None
    names = names and lengthen(names, count)
    more = elements_of(context, MoreArgs or NULL)
    tags = [tag or "" for tag, _ in dots]
    if SIMPLIFY and count and not len(more) and (found := for_all_rows(context, FUN, lists, tags)):
        return found.with_names(names)
    fixed = [
        (name or None, Promise.of(item, context.env))
        for name, item in zip(_labels(more), more.data, strict=True)
    ]
    function = context.repeater(FUN, [Arg(name, OWN_VALUE) for name, _ in dots], fixed)
    columns = (islice(cycle(each_held(items)), count) for items in lists)
    results = [function(*row) for row in zip(*columns, strict=True)]
    return _joined(context, results, names, SIMPLIFY)


@builtin("Map")
def map_(context: Context, f: Function, dots: Dots, MoreArgs: Vector | None = None) -> Value:
    """Like `mapply`, always giving a list.

    > Map(`+`, 1, 2)
    [[1]]
    [1] 3
    """
    return mapply(context, f, dots, MoreArgs, SIMPLIFY=False)


@builtin("replicate")
def replicate(context: Context, n: int, expr: Promise, simplify: Simplify = "array") -> Value:
    """Run some code n times and gather the results, as for a simulation.

    > replicate(3, 1 + 1)
    [1] 2 2 2
    """
    if n < 0:
        raise RxError("'n' cannot be negative")
    require_memory(n)
    code = context.evaluator.compile(expr.node)
    return _joined(context, [code(Environment(expr.env)) for _ in range(n)], None, simplify)


@builtin("simplify2array")
def simplify2array(context: Context, x: Value, higher: bool = True) -> Value:
    """A list of results of one length as a vector, matrix or array.

    > simplify2array(list(1, 2))
    [1] 1 2
    """
    return simplified(context, elements_of(context, x), "array" if higher else True)


@builtin("rapply")
def rapply(
    context: Context,
    object: Vector,
    f: Function,
    classes: Strings | None = None,
    deflt: Value = NULL,
    how: Literal["unlist", "replace", "list"] = "unlist",
    *,
    dots: LazyDots,
) -> Value:
    """Call a function on each leaf of a nested list, or on those of some classes.

    > rapply(list(1, list(4, "a")), sqrt, "numeric")
    [1] 1 2
    """

    def visit(item: Value) -> Value:
        if isinstance(item, Vector) and is_list(item):
            kept = item.attrs if how == "replace" else item.only("names")
            return list_of(map(visit, item.data)).with_attrs(kept)
        if classes in (None, ["ANY"]) or set(classes or ()) & set(class_of(item)):
            return context.call_with(f, [(None, item), *dots])
        return item if how == "replace" else deflt

    if object.kind != "list":
        raise RxError("'object' must be a list")
    return context.call("unlist", visit(object)) if how == "unlist" else visit(object)


def _each(
    context: Context, x: Value, function: Function, dots: LazyDots
) -> tuple[list[Held], Vector | None]:
    """What a function gives for each element, and the elements' names."""
    items, run = walked(context, x), context.repeater(function, [Arg(None, _ELEMENT)], dots)
    # `map` would call back into Python through C, which takes longer and deepens its stack.
    return [run(item) for item in each_held(items)], items.name_vector


def _joined(context: Context, results: list[Held], names: Vector | None, how: Simplify) -> Value:
    if how and (numbers := gathered(results)) is not None:
        return numbers.with_names(names)
    return simplified(context, list_of(map(boxed, results), names), how)


def _labels(items: Vector) -> Iterable[str]:
    return items.names or [""] * len(items)


def _names_from(x: Value) -> Vector | None:
    """Text names the results that come from it."""
    return x.bare() if isinstance(x, Vector) and x.kind == "character" else None


def _stacked(cells: Vector, model: Vector, results: Vector, *, keep_shape: bool) -> Vector:
    """Results shaped like `model`, along one more dimension."""
    if keep_shape and model.dim:
        return shaped(cells, (*model.dim, len(results)), *model.dimnames, results.name_vector)
    return shaped(cells, (len(model), len(results)), model.name_vector, results.name_vector)


def _like(model: Vector, result: Value, place: int) -> Vector:
    if type(result) is Scalar and result.kind == model.kind and len(model) == 1:
        return result
    but = f",\n but FUN(X[[{place}]]) result is"
    if len(result) != len(model):
        raise RxError(f"values must be length {len(model)}{but} length {len(result)}")
    vector = as_vector(result)
    widens = KIND_RANK[vector.kind] < KIND_RANK[model.kind] <= KIND_RANK["double"]
    if vector.kind != model.kind and not widens:
        raise RxError(f"values must be type '{model.kind}'{but} type '{vector.kind}'")
    return vector


def _common_length(lengths: Sequence[int]) -> int:
    count = max(lengths) if lengths and all(lengths) else 0
    if count and any(count % length for length in lengths):
        warn("longer argument not a multiple of length of shorter")
    return count
