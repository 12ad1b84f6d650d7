"""`datagrid`, and the other ways to say which rows an effect is wanted for."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, listing, suggestion
from formula_repl.library.stats.models.update import data_of
from formula_repl.models.inference.effects.grid import (
    Inputs,
    Variable,
    beside,
    columns_of,
    counterfactual,
    crossed,
    groups_by,
    is_as_fitted,
    rows_of,
)
from formula_repl.models.protocol import Model
from formula_repl.numerics.descriptive.order_statistics import five_numbers
from formula_repl.runtime.builtins.converters import Dots, Strings, choose
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Arg, Call, Embedded, function_name, head_of
from formula_repl.values.coerce import as_vector, describe, text_items
from formula_repl.values.core import NULL, Value, Vector, integers, strings
from formula_repl.values.environment import Function, Promise
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.stacking import stack_frames

# The attribute of a grid that names the variables which the user set.
CHOSEN = "variables_datagrid"
_FILTERS = ("subset", "filter")
Typical = Callable[[Variable], Vector]


@builtin("datagrid", snake_case=True)
def datagrid(
    context: Context,
    dots: Dots,
    model: Model | None = None,
    newdata: Frame | None = None,
    by: Strings | None = None,
    grid_type: Literal["mean_or_mode", "balanced", "counterfactual"] = "mean_or_mode",
    FUN: Function | None = None,
    FUN_numeric: Function | None = None,
    FUN_integer: Function | None = None,
    FUN_binary: Function | None = None,
    FUN_factor: Function | None = None,
    FUN_character: Function | None = None,
    FUN_logical: Function | None = None,
) -> Frame:
    """Cross chosen values of some variables, with the others at their mean or mode.

    A value may be a function of the column, such as unique or range.

    > datagrid(model = lm(mpg ~ wt + am, mtcars), wt = 2:3)
      rowid am      mpg wt
    1     1  0 20.09062  2
    2     2  0 20.09062  3
    """
    if dots.unnamed:
        raise RxError("each set of values in datagrid() needs its variable's name")
    if model is None and newdata is None:
        raise RxError("datagrid() needs 'model' or 'newdata', unless it is a call's own 'newdata'")

    def typical(variable: Variable) -> Vector:
        if variable.is_categorical:
            by_kind = {"character": FUN_character, "logical": FUN_logical}
            function = by_kind.get(variable.values.kind, FUN_factor)
        elif variable.is_binary:
            function = FUN_binary
        else:
            function = FUN_integer if _is_whole(variable) else FUN_numeric
        if function := function or FUN:
            return values_from(context, variable, function)
        return _levels_or_mean(variable) if grid_type == "balanced" else mean_or_mode(variable)

    if model is not None:
        variables = variables_of(context, Inputs(model), [*dots.named, *(by or ())], newdata)
        if grid_type == "balanced":
            unwanted = {*Inputs(model).responses} - {*dots.named}
            variables = {name: own for name, own in variables.items() if name not in unwanted}
    elif newdata is not None:
        variables = {name: Variable.of(name, column) for name, column in newdata.items()}

    def chosen_from(own: Mapping[str, Variable]) -> dict[str, Vector]:
        return {
            name: _in_order(values_from(context, variable_named(own, name), value))
            for name, value in dots.named.items()
        }

    chosen = chosen_from(variables)
    if grid_type == "counterfactual":
        data = Frame.of({name: variable.values for name, variable in variables.items()})
        return _marked(every_row_under(data, chosen), chosen)
    if not by:
        return grid_of(variables, chosen, typical)
    groups, keys = groups_by(Frame(by, [variable_named(variables, n).values for n in by]), by)
    parts = []
    for place, rows in enumerate(groups.rows()):
        own = {name: variable.on_rows(rows) for name, variable in variables.items()}
        parts.append(grid_of(own, chosen_from(own) | dict(rows_of(keys, [place]).items()), typical))
    return _marked(stack_frames(parts), [*chosen, *by])


def _in_order(values: Vector) -> Vector:
    return Variable.of("", values).levels if len(values) > 1 and not values.dim else values


def _is_whole(variable: Variable) -> bool:
    return not variable.is_matrix and bool((variable.numbers % 1 == 0).all())


def mean_or_mode(variable: Variable) -> Vector:
    """A variable of whole numbers gets a whole one."""
    if variable.is_categorical or variable.is_binary:
        return variable.mode
    if _is_whole(variable):
        return variable.holding([round(variable.numbers.mean())])
    return variable.mean


def _median_or_mode(variable: Variable) -> Vector:
    if variable.is_categorical or variable.is_binary or variable.is_matrix:
        return mean_or_mode(variable)
    return variable.holding([float(np.median(variable.numbers))])


def _levels_or_mean(variable: Variable) -> Vector:
    return (
        variable.levels if variable.is_categorical or variable.is_binary else mean_or_mode(variable)
    )


def grid_of(
    variables: Mapping[str, Variable], chosen: Mapping[str, Vector], typical: Typical = mean_or_mode
) -> Frame:
    """The last of the chosen variables varies fastest."""
    columns = {name: typical(own) for name, own in variables.items() if name not in chosen}
    columns |= chosen
    return _marked(columns_of(crossed(dict(reversed(columns.items()))), [*columns]), chosen)


def every_row_under(data: Frame, chosen: Mapping[str, Vector]) -> Frame:
    numbered = beside(Frame.of({"rowidcf": integers(np.arange(1, data.nrow + 1))}), data)
    settings = columns_of(crossed(dict(reversed([*chosen.items()]))), [*chosen])
    return counterfactual(numbered, settings)


def _marked(grid: Frame, chosen: Sequence[str] | Mapping[str, Vector]) -> Frame:
    grid = beside(Frame.of({"rowid": integers(np.arange(1, grid.nrow + 1))}), grid)
    attrs = {**grid.attrs, CHOSEN: strings([*chosen])} if chosen else grid.attrs
    return Frame(grid.names, grid.columns, None, attrs)


def values_from(context: Context, variable: Variable, value: Value) -> Vector:
    """Values, a function of the column, or the name of a summary such as "minmax"."""
    if isinstance(value, Function):
        found = variable.given(as_vector(context.call(value, variable.values)))
        return Variable.of("", found).levels if len(found) > 1 else found
    values = as_vector(value)
    if variable.is_categorical or values.kind != "character" or len(values) != 1:
        return variable.given(values)
    numbers = variable.numbers
    summaries = {
        "threenum": numbers.mean() + numbers.std(ddof=1) * np.array([-1, 0, 1]),
        "sd": numbers.mean() + numbers.std(ddof=1) * np.array([-0.5, 0.5]),
        "2sd": numbers.mean() + numbers.std(ddof=1) * np.array([-1, 1]),
        "fivenum": five_numbers(numbers),
        "quartile": np.quantile(numbers, [0.25, 0.5, 0.75]),
        "iqr": np.quantile(numbers, [0.25, 0.75]),
        "minmax": np.array([numbers.min(), numbers.max()]),
    }
    return variable.holding(summaries[choose(text_items(values)[0], tuple(summaries))])


def few_values(variable: Variable) -> Vector:
    """Its levels, or Tukey's five numbers."""
    if variable.is_categorical or variable.is_binary:
        return variable.levels
    return variable.holding(np.unique(five_numbers(variable.numbers)))


def variable_named(variables: Mapping[str, Variable], name: str) -> Variable:
    if name not in variables:
        hint = suggestion(name, variables) or f"They are {listing(variables)}."
        raise RxError(f"'{name}' is not one of the variables", hint=hint)
    return variables[name]


def variables_of(
    context: Context, inputs: Inputs, further: Sequence[str] = (), data: Frame | None = None
) -> dict[str, Variable]:
    """The fit's own in order of name, and any of the `further` ones that its data holds."""
    variables = {name: inputs[name] for name in sorted(inputs.data.names)}
    if data is not None:
        own = {n: v for n, v in variables.items() if n in data.names}
        variables = {n: Variable(n, data.column(n), v.is_categorical) for n, v in own.items()}
    if lacking := [name for name in further if name not in variables]:
        data = data or whole_data(context, inputs)
        variables |= {n: Variable.of(n, data.column(n)) for n in lacking if n in data.names}
    return variables


def whole_data(context: Context, inputs: Inputs) -> Frame:
    """The fitted rows with every column of the data, if that is still as it was fitted."""
    frame, source = inputs.fit.frame, None
    with suppress(RxError):
        source = data_of(context, inputs.fit)
    if source is None or not is_frame(source):
        return beside(inputs.data)
    whole = Frame.from_value(source)
    if not is_as_fitted(whole, inputs.fit):
        return beside(inputs.data)
    is_all = frame.chosen is None and not len(frame.omitted)
    return beside(whole if is_all else rows_of(whole, frame.positions), inputs.data)


def rows_asked_for(context: Context, inputs: Inputs, newdata: Promise | None) -> Frame:
    """A call of `datagrid` here need not name the model, nor one of `subset` its data."""
    node = newdata and newdata.node
    if newdata and isinstance(node, Call) and function_name(node) == "datagrid":
        if not {"model", "newdata"} & {name for name, _ in node.args}:
            model = Arg("model", Embedded(context.value_of("model")))
            node = Call(node.function, (*node.args, model), node.span)
        return Frame.from_value(context.evaluate(node, newdata.env))
    if newdata and isinstance(node, Call) and head_of(node) in _FILTERS and len(node.args) == 1:
        own = Arg(None, Embedded(whole_data(context, inputs).to_value()))
        return Frame.from_value(
            context.evaluate(Call(node.function, (own, *node.args)), newdata.env)
        )
    given: Value = newdata.force() if newdata else NULL
    if given is NULL:
        return whole_data(context, inputs)
    if is_frame(given):
        return Frame.from_value(given)
    typical = {"mean": mean_or_mode, "median": _median_or_mode, "balanced": _levels_or_mean}
    word = text_items(given) if as_vector(given).kind == "character" else []
    if len(word) != 1 or word[0] not in typical:
        wanted = 'a data frame, "mean", "median" or "balanced"'
        raise RxError(f"'newdata' must be {wanted}, not {describe(given)}")
    variables = variables_of(context, inputs)
    if word != ["balanced"]:
        return grid_of(variables, {}, typical[word[0]])
    spread = {name: _levels_or_mean(inputs[name]) for name in sorted(inputs.predictors)}
    return grid_of(variables, {name: own for name, own in spread.items() if len(own) > 1})
