"""From the arguments that every fitting function shares to a model frame and its coding."""

from dataclasses import replace
from typing import cast, get_args

from formula_repl.errors import RxError, Source
from formula_repl.formula.as_values import terms_from
from formula_repl.formula.design import level_codes
from formula_repl.formula.frame import (
    OFFSET,
    WEIGHTS,
    ModelFrame,
    NaAction,
    RowOptions,
    model_frame,
)
from formula_repl.formula.from_text import parse_formula
from formula_repl.formula.recipe import ContrastChoice
from formula_repl.formula.terms import Terms, expand_formula, sum_of
from formula_repl.models.protocol import Model
from formula_repl.runtime.builtins.declaration import Builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.syntax.deparse import label
from formula_repl.syntax.nodes import Name, head_of
from formula_repl.values.coerce import describe, text_items
from formula_repl.values.core import Value, Vector, is_list
from formula_repl.values.dataset import Dataset
from formula_repl.values.environment import Environment, Function, Promise
from formula_repl.values.extract import member
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.language import Formula, Language, is_formula
from formula_repl.values.series import with_series_as_columns

_NA_ACTIONS = get_args(NaAction)


def formula_of(value: Value, env: Environment) -> Formula:
    """A formula given as one, as text or quoted code, as a fit, or as a data frame."""
    if is_formula(value):
        return Formula.from_value(value)
    if isinstance(value, Language) and head_of(value.node) == "~":
        return Formula.from_call(value.node, env)
    if isinstance(value, Vector) and value.kind == "character":
        statements = parse_formula(Source(" ".join(text_items(value)), "<formula>"))
        if len(statements) == 1:
            return Formula.from_call(statements[0], env)
    if is_frame(value) and len(value) > 1:
        if "terms" in value.attrs:
            return Formula.from_value(value.attrs["terms"])
        first, *rest = map(Name, Frame.from_value(value).names)
        return Formula(first, sum_of(rest), env)
    if fit := Model.behind(value):
        return fit.formula
    if is_list(value) and is_formula(terms := member(value, "terms")):
        return Formula.from_value(terms)
    raise RxError(f"expected a formula, such as y ~ x, not {describe(value)}")


def terms_of(context: Context, formula: Value, data: Value | None) -> Terms:
    if is_frame(formula) and data is not None and is_formula(data):
        hint = "In a pipe, say where the data goes: lm(y ~ x, data = .)."
        raise RxError("the data and the formula are the wrong way round", hint=hint)
    if formula.inherits("terms"):
        return terms_from(formula)
    return expand_formula(formula_of(formula, context.env), columns_of(data))


def columns_of(data: Value | None) -> list[str] | None:
    """The names that a dot in a formula stands for."""
    data = with_series_as_columns(data)
    has_columns = isinstance(data, Dataset) or (isinstance(data, Vector) and data.kind == "list")
    return cast(Dataset | Vector, data).names if has_columns else None


def frame_of(context: Context, terms: Terms, data: Value | None, options: RowOptions) -> ModelFrame:
    if isinstance(data, Dataset):
        raise RxError(
            "this needs the rows in memory: only lm() and glm() can read a dataset by blocks",
            hint="If the rows fit in memory, as.data.frame() reads them all.",
        )
    if data is not None and data.inherits("table"):
        data = context.call("as.data.frame", data)
    scope = data_mask(data, terms.formula.env)
    row_names = data.attr("row.names") if data is not None else None
    return model_frame(terms, scope, context.evaluator.evaluate, options, row_names)


def from_model_frame(terms: Terms, data: Frame, options: RowOptions) -> tuple[Terms, RowOptions]:
    """A model frame holds each variable ready, and its weights and offset."""
    weights, offset = (Name(name) if name in data.names else None for name in (WEIGHTS, OFFSET))
    ready = replace(terms, predvars=tuple(Name(label(node)) for node in terms.variables))
    return ready, options._replace(
        weights=options.weights or weights, offset=options.offset or offset
    )


def row_options(
    context: Context,
    subset: Promise | None = None,
    weights: Promise | None = None,
    offset: Promise | None = None,
    na_action: Value | None = None,
) -> RowOptions:
    action = na_action_name(na_action or context.option("na.action"))
    codes = [None if given is None else given.node for given in (subset, weights, offset)]
    return RowOptions(codes[0], codes[1], codes[2], action)


def na_action_name(action: Value) -> NaAction:
    """An `na.action` argument, which may be the function or its name."""
    names = text_items(action) if isinstance(action, Vector) else []
    name = action.name if isinstance(action, Builtin) else "".join(names)
    if name not in _NA_ACTIONS:
        raise RxError("'na.action' must be na.omit, na.exclude, na.fail or na.pass")
    return cast(NaAction, name)


def contrast_choice(context: Context, frame: ModelFrame, chosen: Vector | None) -> ContrastChoice:
    """The session's default codings, and those that a `contrasts` argument picks."""
    defaults = text_items(context.option("contrasts"))
    if len(defaults) != 2:
        raise RxError('the option "contrasts" must name two codings: unordered, then ordered')
    if chosen is None:
        return ContrastChoice(defaults[0], defaults[1])
    if chosen.kind != "list" or (len(chosen) and not chosen.names):
        raise RxError("'contrasts' must be a named list, such as list(group = \"contr.sum\")")
    stated = {}
    for name, coding in zip(chosen.names or (), chosen.data, strict=True):
        if isinstance(coding, Function) and name in frame.columns:
            coding = context.call(coding, Factor.from_value(frame.columns[name]).levels)
        stated[name] = coding
    return ContrastChoice(defaults[0], defaults[1], stated)


def with_levels(frame: ModelFrame, xlev: Vector | None) -> ModelFrame:
    """Give the factors that `xlev` names its levels, as those of a fit."""
    columns = dict(frame.columns)
    for name, levels in zip((xlev and xlev.names) or (), xlev.data if xlev else (), strict=False):
        if name in columns:
            given = Factor.from_value(columns[name])
            codes = level_codes(name, text_items(levels), columns[name]) - 1
            columns[name] = Factor(codes, text_items(levels), given.ordered).to_value()
    return replace(frame, columns=columns)
