"""Whether two fits saw the same rows, response and weights, so that they can be compared."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, advise, listing
from formula_repl.formula.frame import WEIGHTS, ModelFrame
from formula_repl.models.protocol import HasLikelihood, Model
from formula_repl.values.coerce import as_text
from formula_repl.values.combine import match_positions
from formula_repl.values.core import Ints, Vector, integers
from formula_repl.values.frame import rows_at

_SAME_ROWS = "Fit each on the same rows, such as na.omit() of the columns that any of them uses."


class Mismatch(NamedTuple):
    reason: str
    cure: str


def data_mismatch(first: Model, other: Model) -> Mismatch | None:
    """How two fits differ in what they explain. The order of their rows does not matter."""
    if first.nobs != other.nobs:
        return Mismatch(f"they use different rows, {first.nobs} and {other.nobs}", _SAME_ROWS)
    has_rows = first.keeps_rows and other.keeps_rows
    if has_rows and not _have_same_rows(first.frame, other.frame):
        return Mismatch("they use different rows, or different values in them", _SAME_ROWS)
    labels = first.response_label, other.response_label
    if labels[0] == labels[1] or (has_rows and _have_same_response(first, other)):
        return None
    reason = f"their responses differ, {labels[0]} and {labels[1]}"
    return Mismatch(reason, "Errors on different scales cannot be compared.")


def require_same_rows(fits: Sequence[Model]) -> None:
    """Fits can be compared only if they used the same rows, and not just as many."""
    first = fits[0]
    for number, fit in enumerate(fits[1:], 2):
        if fit.nobs != first.nobs:
            counts = f"Model 1 used {first.nobs} rows and model {number} used {fit.nobs}."
            message = "models were not all fitted to the same size of dataset"
            raise RxError(message, hint=f"{counts} {_SAME_ROWS}")
        if not (first.keeps_rows and fit.keeps_rows):
            continue
        if not _have_same_rows(first.frame, fit.frame):
            message = f"models 1 and {number} were fitted to different rows, though equally many"
            raise RxError(message, hint=_SAME_ROWS)
        if not have_same_weights(first.frame, fit.frame):
            advise("these fits have different weights, so their deviances are not comparable")


def require_same_response(fits: Sequence[Model]) -> None:
    if len(responses := dict.fromkeys(fit.response_label for fit in fits)) > 1:
        raise RxError(f"fits to different responses cannot be compared: {listing(responses)}")
    require_same_rows(fits)


def _have_same_response(first: Model, other: Model) -> bool:
    places, response = reordering(first.frame, other.frame), other.frame.variables[0]
    first_response, response = (
        _as_outcome(first.frame.variables[0]),
        _as_outcome(response if places is None else rows_at(response, places)),
    )
    return _agree(first_response, response)


def _as_outcome(response: Vector) -> Vector:
    """A factor of two levels is the same outcome as its zeros and ones."""
    is_binary = response.inherits("factor") and len(response.attrs["levels"]) == 2
    return integers(response.data - 1) if is_binary else response


def _have_same_rows(one: ModelFrame, other: ModelFrame) -> bool:
    """Row names alone cannot tell, since the same rows are often renumbered."""
    if one.nrow != other.nrow:
        # They differ in rows of weight zero, which count for nothing.
        return True
    shared = [name for name in one.columns if name in other.columns]
    if _agree(one.row_names, other.row_names):
        shared = [name for name in shared if name == next(iter(one.columns))]
    elif reordering(one, other) is not None:
        return True
    elif _agree(one.source.row_names, other.source.row_names):
        return False
    return all(_agree(one.columns[name], other.columns[name]) for name in shared)


def reordering(one: ModelFrame, other: ModelFrame) -> Ints | None:
    """Where each row of one is in the other, if they are the same rows sorted differently.

    Unrelated tables share automatic row names, so the variables must agree as well.
    """
    if one.nrow != other.nrow or _agree(one.row_names, other.row_names):
        return None
    places = match_positions(one.row_labels, other.row_labels)
    shared = (name for name in one.columns if name in other.columns and name != WEIGHTS)
    is_same = (places >= 0).all() and all(
        _agree(one.columns[name], rows_at(other.columns[name], places)) for name in shared
    )
    return places if is_same else None


def have_same_weights(one: ModelFrame, other: ModelFrame) -> bool:
    first, second = (1 if frame.weights is None else frame.weights for frame in (one, other))
    if other.weights is not None and (places := reordering(one, other)) is not None:
        second = other.weights[places]
    return one.nrow != other.nrow or bool(np.all(first == second))


def _agree(first: Vector, second: Vector) -> bool:
    if first is second:
        return True
    if first.is_numeric and second.is_numeric:
        return np.array_equal(first.data, second.data)
    return np.array_equal(as_text(first).data, as_text(second).data)


def likelihood_mismatch(first: HasLikelihood, other: HasLikelihood) -> str | None:
    if first.likelihood_kind == other.likelihood_kind:
        return None
    return f"one likelihood is {first.likelihood_kind}, and the other {other.likelihood_kind}"


def advise_on_likelihoods(fits: Sequence[HasLikelihood]) -> None:
    if reason := next(filter(None, (likelihood_mismatch(fits[0], fit) for fit in fits)), None):
        advise(f"a likelihood ratio cannot compare these fits: {reason}")
