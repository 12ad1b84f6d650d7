"""The older verbs that end in _all, _at and _if, each in terms of the plain verb."""

from functools import partial, reduce
from itertools import compress

from formula_repl.errors import RxError
from formula_repl.library.dplyr.across import filled_in, named_functions
from formula_repl.library.rlang.quoting import Code, as_function, code_of, codes_of
from formula_repl.library.tidyselect.selection import choose_columns
from formula_repl.runtime.assignment import name_in
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Arg, Call, Embedded, Name, Node, call, head_of, replace_names
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.core import NULL, Value, Vector, is_list, list_of, strings
from formula_repl.values.environment import LazyDots, Promise
from formula_repl.values.frame import Frame
from formula_repl.values.language import Formula, is_formula
from formula_repl.values.tibble import group_names

# These verbs leave the grouping columns alone.
_WITHIN_GROUPS = ("mutate", "transmute", "summarise", "summarize")
_NO_DOTS = Dots([])


@builtin("funs")
def functions(context: Context, dots: LazyDots) -> Vector:
    """A list of functions, given by name or as calls in which `.` is the column.

    > summarise_all(cars, funs(max(.) / 5))
      speed dist
    1     5   24
    """
    codes = codes_of(context, dots)
    bodies = [call(name, Name(".")) if (name := name_in(c.node)) else c.node for c in codes]
    formulas = (
        Formula(None, body, c.env).to_value() for body, c in zip(bodies, codes, strict=True)
    )
    if len(codes) == 1 and not codes[0].name:
        return list_of(formulas)
    return list_of(
        formulas, (c.name or head_of(body) for c, body in zip(codes, bodies, strict=True))
    )


@builtin("all_vars", "any_vars")
def condition_on_columns(context: Context, expr: Promise) -> Value:
    """For `filter_at` and its kin: a test of `.` that all the columns must pass, or any.

    > nrow(filter_all(cars, all_vars(. > 24)))
    [1] 1
    """
    return code_of(context, expr).to_value().with_class(context.name, "quosure", "formula")


def _titles(functions: Value) -> dict[str, Value]:
    """A formula with no name of its own takes that of the function that it calls."""
    titled = {}
    for suffix, function in named_functions(functions).items():
        called = head_of(Formula.from_value(function).right) if is_formula(function) else ""
        titled[called or f"fn{suffix}" if suffix.isdecimal() else suffix] = function
    return titled if len(titled) == len(named_functions(functions)) else named_functions(functions)


def _calls(context: Context, names: list[str], functions: Value, dots: Dots) -> list[Arg]:
    """These verbs take the functions in turn, where `across` takes the columns in turn."""
    named = _titles(functions)
    if len(named) == 1 and not (is_list(functions) and as_vector(functions).names):
        pattern = "{.col}"
    else:
        pattern = "{.fn}" if len(names) == 1 else "{.col}_{.fn}"
    extras = [Arg(name, Embedded(value)) for name, value in dots]
    return [
        Arg(
            filled_in(pattern, name, suffix),
            Call(Embedded(as_function(context, function)), (Arg(None, Name(name)), *extras)),
        )
        for suffix, function in named.items()
        for name in names
    ]


def _new_names(context: Context, names: list[str], functions: Value, dots: Dots) -> list[Arg]:
    first, *others = named_functions(functions).values()
    new = text_items(
        context.call_with(as_function(context, first), [(None, strings(names)), *dots])
    )
    if others or len(new) != len(names):
        raise RxError(f"`.funs` must be one function that gives {len(names)} names")
    return [Arg(title, Name(name)) for title, name in zip(new, names, strict=True)]


def _condition(context: Context, names: list[str], test: Value) -> Code:
    if not names or not (test.inherits("all_vars") or test.inherits("any_vars")):
        raise RxError("this needs some columns, and a test inside all_vars() or any_vars()")
    code, operator = Code.of_value(test, context.env), "&" if test.inherits("all_vars") else "|"

    def on_column(name: str) -> Node:
        return replace_names(code.node, lambda found: Name(name) if found.name == "." else found)

    return code._replace(node=reduce(partial(call, operator), map(on_column, names)))


def _scoped(context: Context, frame: Frame, columns: Node, functions: Value, dots: Dots) -> Value:
    verb, env = context.name.rpartition("_")[0], context.env
    names = list(choose_columns(context, frame, [Code(None, columns, env)]).values())
    if verb in _WITHIN_GROUPS:
        names = [name for name in names if name not in group_names(frame)]
    # An option, such as .groups or .keep_all, is for the verb.
    options = [dot for dot in dots if (dot.name or "").startswith(".")]
    dots = Dots([dot for dot in dots if dot not in options])
    if verb == "filter":
        _, node, env = _condition(context, names, functions)
        args = [Arg(None, node)]
    elif functions is NULL:
        args = [Arg(None, Name(name)) for name in names]
    elif verb in ("rename", "select"):
        args = _new_names(context, names, functions, dots)
    else:
        args = _calls(context, names, functions, dots)
    lazy = [(name, Promise(node, env, context.evaluate)) for name, node in args]
    return context.call_with(verb, [(None, frame), *lazy, *options])


@builtin(
    "mutate_all",
    "transmute_all",
    "summarise_all",
    "summarize_all",
    "select_all",
    "filter_all",
    "arrange_all",
    "group_by_all",
    "distinct_all",
    snake_case=True,
)
def on_all(context: Context, _tbl: Frame, _funs: Value = NULL, dots: Dots = _NO_DOTS) -> Value:
    """The older way to apply a verb, and perhaps functions, to every column.

    > summarise_all(cars, max)
      speed dist
    1    25  120
    """
    return _scoped(context, _tbl, Embedded(strings(_tbl.names)), _funs, dots)


@builtin(
    "mutate_at",
    "transmute_at",
    "summarise_at",
    "summarize_at",
    "select_at",
    "rename_at",
    "filter_at",
    "arrange_at",
    "group_by_at",
    "distinct_at",
    snake_case=True,
)
def on_chosen(
    context: Context, _tbl: Frame, _vars: Promise, _funs: Value = NULL, dots: Dots = _NO_DOTS
) -> Value:
    """The older way to apply a verb to the columns in `vars()`, or named in a vector.

    > summarise_at(cars, vars(dist), max)
      dist
    1  120
    """
    columns = _vars.node if head_of(_vars.node) == "vars" else Embedded(_vars.force())
    return _scoped(context, _tbl, columns, _funs, dots)


@builtin(
    "mutate_if",
    "transmute_if",
    "summarise_if",
    "summarize_if",
    "select_if",
    "rename_if",
    "filter_if",
    "arrange_if",
    "group_by_if",
    "distinct_if",
    snake_case=True,
)
def on_passing(
    context: Context, _tbl: Frame, _predicate: Value, _funs: Value = NULL, dots: Dots = _NO_DOTS
) -> Value:
    """The older way to apply a verb to the columns that pass a test.

    > summarise_if(ToothGrowth, is.factor, nlevels)
      supp
    1    2
    """
    if isinstance(_predicate, Vector) and _predicate.kind == "logical":
        passing = strings(compress(_tbl.names, _predicate.data))
        return _scoped(context, _tbl, Embedded(passing), _funs, dots)
    test = next(iter(named_functions(_predicate).values()), NULL)
    return _scoped(context, _tbl, Embedded(as_function(context, test)), _funs, dots)
