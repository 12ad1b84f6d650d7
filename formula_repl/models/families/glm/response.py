"""The response of a generalized linear model, in each form that its family accepts."""

import numpy as np

from formula_repl.errors import RxError, advise, listing, warn
from formula_repl.formula.checks import refuse_survival_times
from formula_repl.formula.frame import ModelFrame
from formula_repl.models.families.linear.fit import numeric_response
from formula_repl.numerics.arrays import greatest, least
from formula_repl.numerics.solver.families import (
    Family,
    NegativeBinomial,
    Observed,
    Poisson,
    QuasiByVariance,
    is_whole,
)
from formula_repl.values.core import Floats, Vector
from formula_repl.values.factor import Factor
from formula_repl.values.matrix import Matrix

_COUNT_TOLERANCE = 1e-3


def observed_response(frame: ModelFrame, family: Family) -> Observed:
    refuse_survival_times(frame)
    weights = frame.weights_or_ones
    if family.is_for_proportions and frame.terms.has_response:
        return _proportions(frame, weights, expects_counts=not family.is_quasi)
    y = numeric_response(frame)
    if isinstance(family.plain, Poisson):
        if y.min() < 0:
            name = "quasiPoisson" if family.is_quasi else "Poisson"
            raise RxError(f"negative values not allowed for the '{name}' family")
        if not family.is_quasi and not is_whole(y, 1e-7):
            warn("non-integer counts in a poisson glm: its AIC is infinite")
    elif isinstance(family, NegativeBinomial):
        if y.min() < 0:
            raise RxError("negative values not allowed for the negative binomial family")
    elif isinstance(family, QuasiByVariance):
        low, high = family.mean_range
        shares = family.unit_deviance(y, family.first_means(Observed(y, weights)))
        if y.min() < low or y.max() > high or not np.isfinite(shares).all():
            raise RxError("the response has values that this quasi family's variance cannot have")
    elif y.min() <= family.mean_range[0]:
        raise RxError(f"non-positive values not allowed for the '{family.name}' family")
    return Observed(y, weights)


def _proportions(frame: ModelFrame, weights: Floats, *, expects_counts: bool) -> Observed:
    name, response = next(iter(frame.columns.items()))
    if len(response) == 2 * frame.nrow:
        counts = Matrix.from_value(response).numbers
        if counts.min() < 0:
            raise RxError(f"{name} has a negative count", hint="Write cbind(hits, misses).")
        if expects_counts and not is_whole(counts, _COUNT_TOLERANCE):
            warn("non-integer counts in a binomial glm!")
        trials = counts.sum(axis=1)
        return Observed(counts[:, 0] / np.where(trials > 0, trials, 1), weights * trials, trials)
    if response.kind == "character":
        hint = f"Use factor({name}), whose first level counts as failure."
        raise RxError(f"the response '{name}' is text, and must be 0 or 1", hint=hint)
    y = _successes(name, response) if response.inherits("factor") else numeric_response(frame)
    y = y if frame.weights is None else np.where(weights > 0, y, 0)
    if least(y) < 0 or greatest(y) > 1:
        hint = "For counts, write cbind(hits, misses). For two categories, use factor()."
        raise RxError("y values must be 0 <= y <= 1", frame.terms.variables[0].span, hint=hint)
    if expects_counts and not is_whole(weights * y, _COUNT_TOLERANCE):
        warn("non-integer #successes in a binomial glm!")
    return Observed(y, weights)


def _successes(name: str, response: Vector) -> Floats:
    codes, levels, _ = Factor.from_value(response)
    if len(levels) > 2:
        advise(
            f"'{name}' has {len(levels)} levels: {levels[0]} counts as failure,"
            f" and all of {listing(levels[1:], 4)} as success"
        )
    return (codes > 0).astype(float)
