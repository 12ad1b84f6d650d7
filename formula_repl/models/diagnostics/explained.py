"""The share of the response that a fit explains, by the measure that suits its kind."""

import math
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.models.families.mixed.explained import Partition
from formula_repl.models.protocol import Model
from formula_repl.models.regression import Regression
from formula_repl.numerics.solver.families import Gaussian


class Explained(NamedTuple):
    """`values` has performance's names for them."""

    title: str
    values: dict[str, float]


def explained(fit: Model) -> Explained:
    if parts := Partition.among(fit):
        shares = {
            "R2_conditional": 1 - parts.residual / parts.total,
            "R2_marginal": parts.fixed / parts.total,
        }
        return Explained("Mixed Models", shares)
    if "fixest" in fit.classes:
        return Explained("Fixed Effects Regression", _fixed_effects_shares(fit))
    measures = fit.measures()
    plain, adjusted, null = (
        measures.get(name) for name in ("r.squared", "adj.r.squared", "null.deviance")
    )
    if isinstance(plain, float) and isinstance(adjusted, float):
        return Explained("Linear Regression", {"R2": plain, "R2_adjusted": adjusted})
    if not isinstance(fit, Regression) or not isinstance(null, float):
        raise RxError(f"no R squared is defined for {fit.description}")
    if isinstance(fit.family, Gaussian):
        return Explained("", {"R2": 1 - fit.deviance / null})
    if fit.family.is_binary(fit.response):
        weights = 1.0 if fit.prior_weights is None else fit.prior_weights
        hits = np.average(fit.fitted, weights=weights * fit.response)
        misses = np.average(fit.fitted, weights=weights * (1 - fit.response))
        return Explained("Logistic Regression", {"R2_Tjur": float(hits - misses)})
    share = math.expm1((fit.deviance - null) / fit.nobs) / math.expm1(-null / fit.nobs)
    return Explained("Generalized Linear Regression", {"R2_Nagelkerke": share})


def _fixed_effects_shares(fit: Model) -> dict[str, float]:
    """McFadden's, for a fit that is not linear."""
    measures = {**fit.measures(), **fit.further_measures()}
    kinds = {
        "R2": "",
        "R2_adjusted": "adj.",
        "R2_within": "within.",
        "R2_within_adjusted": "adj.within.",
    }
    return {
        name: share
        for name, kind in kinds.items()
        for share in (measures.get(f"{kind}r.squared"), measures.get(f"pseudo.{kind}r.squared"))
        if isinstance(share, float) and not math.isnan(share)
    }


def variance_shares(fit: Model) -> dict[str, float]:
    """Empty for a fit with no random effects, or whose family defines no residual variance."""
    try:
        parts = Partition.among(fit)
    except RxError:
        return {}
    if parts is None:
        return {}
    return {
        "r2.marginal": parts.fixed / parts.total,
        "r2.conditional": 1 - parts.residual / parts.total,
        "icc": parts.adjusted_icc,
        "distribution.variance": parts.residual,
    }
