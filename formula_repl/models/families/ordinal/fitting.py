"""Fit an ordinal model: the guards on its response, and the climb."""

from dataclasses import replace

import numpy as np

from formula_repl.errors import RxError, advise, warn
from formula_repl.formula.checks import check_frame
from formula_repl.formula.design import Design
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.recipe import ContrastChoice, build_recipe
from formula_repl.models import categories
from formula_repl.models.categories import Columns
from formula_repl.models.families.ordinal.fit import OrdinalFit, ordinal_maximum
from formula_repl.syntax.nodes import Call
from formula_repl.values.coerce import describe
from formula_repl.values.core import Floats
from formula_repl.values.factor import Factor


def fit_ordinal(
    call: Call, frame: ModelFrame, contrasts: ContrastChoice, method: str, start: Floats | None
) -> OrdinalFit:
    check_frame(frame)
    response = _ordered_response(frame)
    if not frame.terms.has_intercept:
        warn("an intercept is needed and assumed")
        frame = frame.with_terms(replace(frame.terms, has_intercept=True))
    design = Design.of(frame, build_recipe(frame, contrasts))
    columns, cuts = Columns.of(design, frame.weights), len(response.levels) - 1
    if lost := categories.aliased_names(columns.solution, design.recipe.names):
        warn(f"design appears to be rank-deficient, so dropping some coefs: {lost}")
    # From the turned slopes and their thresholds to those of the design's own columns.
    root, count = columns.root, len(columns.turned) - 1
    back = np.eye(count + cuts)
    back[:count, :count], back[count:, :count] = root[1:, 1:], -root[0, 1:]
    if start is not None:
        if len(start) != len(back) or not (np.diff(start[count:]) > 0).all():
            raise RxError(f"'start' needs {count} coefficients, then {cuts} rising thresholds")
        start = np.linalg.solve(back, start).astype(np.float64)
    found = ordinal_maximum(frame, method, response.codes.clip(0), columns, start)
    moving = columns.moving(np.append(0, found.last_step[:count])[:, None])
    categories.advise_on_maximum(found, design, moving)
    fitted = method, response.levels, columns.solution, found.transformed(back)
    return OrdinalFit(call, frame, design.recipe, *fitted)


def _ordered_response(frame: ModelFrame) -> Factor:
    name = categories.response_name(frame)
    column, span = frame.columns[name], frame.terms.variables[0].span
    if not column.inherits("factor"):
        hint = f"Give the categories in their order: factor({name}, levels = c(...))."
        hint = f"Use factor({name})." if column.is_numeric else hint
        raise RxError(f"the response must be a factor, not {describe(column)}", span, hint=hint)
    response = categories.observed_categories(frame)
    if len(levels := response.levels) < 3:
        hint = "For two categories, use glm(family = binomial)."
        raise RxError("response must have 3 or more levels", span, hint=hint)
    are_words = all(level[:2].isalpha() and len(level) > 1 for level in levels)
    if are_words and not column.inherits("ordered") and levels == sorted(levels, key=str.casefold):
        advise(
            f"the levels of '{name}' are taken in alphabetical order, {' < '.join(levels)}."
            f" State their order with ordered({name}, levels = c(...))."
        )
    return response
