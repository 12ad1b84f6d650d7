"""Dropping or refusing rows with missing values."""

import numpy as np

from formula_repl.errors import MissingValuesError, RxError
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Mask, Value, Vector, integers
from formula_repl.values.frame import Frame, incomplete_rows, is_frame, rows_at
from formula_repl.values.matrix import flagged_rows


@builtin("complete.cases")
def complete_cases(dots: Dots) -> Mask:
    """Which rows have no missing value in any of the arguments?

    > complete.cases(c(1, NA, 3), c(4, 5, NA))
    [1]  TRUE FALSE FALSE
    """
    masks = [incomplete_rows(as_vector(value)) for value in dots.values]
    if len({len(mask) for mask in masks}) != 1:
        raise RxError("not all arguments have the same length")
    return ~flagged_rows(np.concatenate(masks), len(masks[0]))


@builtin("na.omit", "na.exclude")
def na_omit(context: Context, object: Vector) -> Vector:
    """Drop the rows with missing values. As a fit's `na.action`, na.exclude pads its results.

    > nrow(na.omit(airquality))
    [1] 111
    """
    incomplete = incomplete_rows(object)
    if not incomplete.any():
        return object
    names = object.dimnames[0] if object.dim else object.name_vector
    names = Frame.from_value(object).row_labels if is_frame(object) else names
    dropped = integers(np.flatnonzero(incomplete) + 1, names and names.take(incomplete))
    kept = rows_at(object, np.flatnonzero(~incomplete))
    return kept.with_attr("na.action", dropped.with_class(context.name.removeprefix("na.")))


@builtin("na.fail")
def na_fail(object: Vector) -> Vector:
    """Stop if anything is missing.

    > na.fail(1:2)
    [1] 1 2
    """
    if incomplete_rows(object).any():
        raise MissingValuesError("missing values in object")
    return object


@builtin("na.pass")
def na_pass(object: Value) -> Value:
    """Leave missing values in.

    > na.pass(c(1, NA))
    [1]  1 NA
    """
    return object
