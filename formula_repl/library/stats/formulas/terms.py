"""The terms and the model frame of a formula or a fit."""

from dataclasses import replace
from functools import partial, reduce
from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.as_values import frame_value, terms_value
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.new_rows import code_for_new_rows
from formula_repl.formula.scopes import formula_with, part_of_terms
from formula_repl.formula.terms import expand_formula
from formula_repl.library.stats.formulas.formulas import parsed_terms
from formula_repl.library.stats.models.model_setup import (
    formula_of,
    frame_of,
    row_options,
    terms_of,
    with_levels,
)
from formula_repl.library.stats.models.update import frame_like
from formula_repl.models.protocol import Model
from formula_repl.models.regression import Regression
from formula_repl.runtime.assignment import name_in
from formula_repl.runtime.builtins.converters import Integers
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Constant, Name, Node, call
from formula_repl.values.arithmetic import binary
from formula_repl.values.coerce import as_kind, as_vector, describe, text_items
from formula_repl.values.core import NULL, Value, Vector, is_list, strings
from formula_repl.values.environment import Environment, Promise
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.language import Formula, Language, is_formula
from formula_repl.values.matrix import shaped


@builtin("terms", "terms.formula", generic=True)
def terms(
    context: Context,
    x: Value,
    *,
    data: Vector | None = None,
    keep_order: bool = False,
    simplify: bool = False,
) -> Value:
    """A formula with its terms, variables and intercept as attributes.

    > attr(terms(y ~ a * b), "term.labels")
    [1] "a"   "b"   "a:b"
    """
    if fit := Model.behind(x):
        return terms_value(fit.terms.without_other_parts(), fit.frame, context.evaluator.evaluate)
    found = x.attrs.get("terms") or (member(x, "terms") if is_list(x) else x)
    if found.inherits("terms"):
        return found
    if not is_formula(found):
        raise RxError(f"terms() needs a formula or a fit, not {describe(x)}")
    columns = None if data is None else data.names
    expanded = expand_formula(Formula.from_value(found), columns, keep_order=keep_order)
    if simplify:
        expanded = replace(expanded, formula=formula_with(expanded, range(len(expanded.terms))))
    return terms_value(expanded)


@builtin("print.terms")
def print_terms(context: Context, x: Value) -> Invisible:
    """Show a formula and each attribute that describes its terms."""
    context.call("print.default", x.without("class"))
    return Invisible(x)


@builtin("delete.response")
def delete_response(context: Context, termobj: Value) -> Language:
    """Terms without their response.

    > formula(delete.response(terms(y ~ a + b)))
    ~a + b
    """
    whole = terms_of(context, termobj, None)
    return terms_value(part_of_terms(whole, whole.formula._replace(response=None)))


@builtin("drop.terms")
def drop_terms(
    context: Context, termobj: Value, dropx: Integers | None = None, keep_response: bool = False
) -> Language:
    """Terms without those at the positions `dropx`.

    > formula(drop.terms(terms(y ~ a + b + c), 2, keep.response = TRUE))
    y ~ a + c
    """
    whole = terms_of(context, termobj, None)
    dropped = set() if dropx is None else set(dropx.tolist())
    if any(place < 1 for place in dropped):
        raise RxError("'dropx' must be the positions of terms, from 1")
    kept = [place for place in range(len(whole.terms)) if place + 1 not in dropped]
    formula = formula_with(whole, kept)
    return terms_value(
        part_of_terms(whole, formula if keep_response else formula._replace(response=None))
    )


@builtin("reformulate")
def reformulate(
    context: Context,
    termlabels: Vector,
    response: Value | None = None,
    intercept: bool = True,
    env: Environment | None = None,
) -> Formula:
    """Make a formula from the text of its terms.

    > reformulate(c("a", "log(b)"), response = "y")
    y ~ a + log(b)
    """
    if termlabels.kind != "character":
        raise RxError("'termlabels' must be a character vector")
    right = parsed_terms(text_items(termlabels) or ["1"])
    right = right if intercept else call("-", right, Constant(1.0))
    return Formula(None if response is None else _response(response), right, env or context.env)


def _response(given: Value) -> Node:
    if isinstance(given, Language):
        return given.node
    if given.type_name != "character" or len(given) != 1:
        raise RxError(f"'response' must be one string or a name, not {describe(given)}")
    try:
        return parsed_terms(text_items(given))
    except RxError:
        # R takes text that is not code, such as "body mass", for a name.
        return Name(text_items(given)[0])


@builtin("model.frame", "model.frame.default", generic=True)
def model_frame(
    context: Context,
    formula: Value,
    data: Value | None = None,
    subset: Promise | None = None,
    na_action: Value | None = None,
    drop_unused_levels: bool = False,
    xlev: Vector | None = None,
    *,
    weights: Promise | None = None,
    offset: Promise | None = None,
) -> Vector:
    """The variables of a formula or a fit as a data frame, on the rows that have them all.

    > model.frame(log(dist) ~ speed, cars[1:2, ])
      log(dist) speed
    1 0.6931472     4
    2 2.3025851     4
    """
    if fit := Model.behind(formula):
        if subset or na_action or weights or offset:
            raise RxError("a fit keeps its own rows", hint="Use model.frame(formula(fit), ...).")
        return frame_value(fit.frame if data is None else _like_fitted(context, fit, data))
    data = formula if data is None and is_frame(formula) else data
    options = row_options(context, subset, weights, offset, na_action)
    if na_action is None and context.code_of("na.action") is not None:
        options = options._replace(na_action="na.pass")
    options = options._replace(drop_unused_levels=drop_unused_levels)
    frame = frame_of(context, terms_of(context, formula, data), data, options)
    return frame_value(with_levels(frame, xlev))


def _like_fitted(context: Context, fit: Model, data: Value) -> ModelFrame:
    predvars = tuple(code_for_new_rows(fit.frame, context.evaluator.evaluate))
    return frame_like(context, fit, replace(fit.terms, predvars=predvars), data)


@builtin("model.response")
def model_response(
    context: Context, data: Frame, type: Literal["any", "numeric", "double"] = "any"
) -> Value:
    """The response in a model frame, named after its rows.

    > model.response(model.frame(dist ~ speed, cars[1:2, ]))
     1  2
     2 10
    """
    described = data.attrs.get("terms")
    if described is None or formula_of(described, context.env).response is None:
        return NULL
    response = data.columns[0]
    if type != "any" and not response.inherits("factor"):
        response = as_kind(response, "double")
    if response.dim is None:
        return response.with_names(data.row_labels)
    return shaped(response, response.dim, data.row_labels, response.dimnames[-1])


@builtin("model.weights", "model.offset")
def model_weights(context: Context, x: Frame) -> Value:
    """The weights in a model frame, or the sum of its offsets.

    > model.offset(model.frame(dist ~ offset(speed), cars[1:2, ]))
    [1] 4 4
    """
    if context.name == "model.weights":
        return dict(x.items()).get("(weights)", NULL)
    offsets = [own for name, own in x.items() if name == "(offset)" or name.startswith("offset(")]
    return reduce(partial(binary, "+"), offsets) if offsets else NULL


@builtin("model.extract")
def model_extract(context: Context, frame: Frame, component: Promise) -> Value:
    """The "response", "weights" or "offset" of a model frame, named after its rows.

    > model.extract(model.frame(dist ~ speed, cars[1:2, ]), "response")
     1  2
     2 10
    """
    if (name := name_in(component.node)) == "response":
        return model_response(context, frame)
    found = (
        context.call("model.offset", frame)
        if name == "offset"
        else dict(frame.items()).get(f"({name})")
    )
    return found.with_names(frame.row_labels) if isinstance(found, Vector) else NULL


@builtin("[.terms")
def some_terms(context: Context, termobj: Value, i: Integers) -> Language:
    """The terms at some positions, with the response."""
    places = np.arange(len(terms_of(context, termobj, None).terms)) + 1
    kept = as_vector(context.call("[", places, i)).data
    return drop_terms(context, termobj, np.setdiff1d(places, kept), keep_response=True)


@builtin("labels.terms")
def term_labels(object: Value) -> Value:
    """The labels of the terms."""
    return object.attrs.get("term.labels", NULL)


@builtin("base::labels", generic=True)
def labels(object: Regression) -> Vector:
    """The labels of the terms that a fit could estimate.

    > labels(lm(mpg ~ wt * hp, mtcars))
    [1] "wt"    "hp"    "wt:hp"
    """
    estimated = dict.fromkeys(object.estimated_terms.tolist())
    return strings(object.terms.labels[term] for term in estimated if term >= 0)
