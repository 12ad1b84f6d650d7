"""modelsummary's `vcov`: a name, a formula of clusters, a function, a matrix or the errors."""

from dataclasses import replace

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.library.arguments.estimates import estimates_of
from formula_repl.library.arguments.tables import lined_up
from formula_repl.models.protocol import Model
from formula_repl.models.tables.column import ModelColumn
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.values.coerce import text_items
from formula_repl.values.core import NULL, Value, Vector
from formula_repl.values.environment import Function
from formula_repl.values.language import Formula
from formula_repl.values.matrix import Matrix

_ROW_CORRECTIONS = {
    **{name.lower(): name for name in "HC HC0 HC1 HC2 HC3 HC4 HC4m HC5".split()},
    "robust": "HC3",
    "stata": "HC1",
}
# The function of sandwich's, and the name shown.
_OTHER_SANDWICHES = {"hac": ("vcovHAC", "HAC"), "neweywest": ("NeweyWest", "Newey-West")}
_CLASSICAL = "classical", "iid", "constant"


def under_covariance(
    context: Context, column: ModelColumn, fit: Value, asked: Value
) -> ModelColumn:
    if asked is NULL:
        return column
    word = (
        text_items(asked)[0].lower()
        if isinstance(asked, Vector) and asked.kind == "character" and len(asked)
        else ""
    )
    clusters = Formula.from_value(asked) if asked.inherits("formula") else None
    kind = f"by: {deparse(clusters.right).replace('+', '&')}" if clusters else "Custom"
    if fit.inherits("fixest") and (clusters or word in (*_CLASSICAL, "hc1", "stata", "hetero")):
        # fixest's own errors count the absorbed effects, and set the degrees of freedom.
        request = asked if clusters else "iid" if word in _CLASSICAL else "hetero"
        if refitted := Model.behind(context.call("summary", fit, vcov=request)):
            kind = kind if clusters else "IID" if word in _CLASSICAL else "HC1"
            return replace(
                ModelColumn.of(refitted, column.title), error_kind=kind, level=column.level
            )
    if word in _CLASSICAL:
        own = column.fit and column.fit.error_kind
        return replace(column, error_kind=own or "IID")
    if clusters:
        asked = context.call("vcovCL", fit, cluster=asked)
    elif word in _ROW_CORRECTIONS:
        asked = context.call("vcovHC", fit, type=(kind := _ROW_CORRECTIONS[word]))
    elif word in _OTHER_SANDWICHES:
        function, kind = _OTHER_SANDWICHES[word]
        asked = context.call(function, fit)
    elif word:
        known = listing([*_CLASSICAL, *_ROW_CORRECTIONS, *_OTHER_SANDWICHES], 20)
        raise RxError(f"'{word}' names no kind of standard error", hint=f"Use one of {known}.")
    if isinstance(asked, Function):
        return column.under(estimates_of(context, fit, asked), kind)
    if isinstance(asked, Vector) and asked.dim:
        return column.under(estimates_of(context, fit, Matrix.from_value(asked)), kind)
    errors, own_estimates = lined_up(column, asked, "vcov"), estimates_of(context, fit)
    # With no covariances there is no joint test.
    covariance = np.where(np.eye(len(errors)), errors**2, np.nan)
    return column.under(own_estimates._replace(covariance=covariance), kind)
