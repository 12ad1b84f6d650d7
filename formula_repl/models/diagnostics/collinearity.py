"""Generalised variance inflation factors (Fox and Monette, 1992)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from formula_repl.formula.terms import Terms
from formula_repl.models.protocol import HasLinearPredictor
from formula_repl.models.regression import Regression
from formula_repl.numerics.descriptive.association import as_correlation
from formula_repl.numerics.distributions.tails import t_multiplier
from formula_repl.syntax.nodes import variable_names
from formula_repl.values.core import Floats


class Inflation(NamedTuple):
    factors: Floats
    df: Floats

    @property
    def columns(self) -> dict[str, Floats]:
        per_dimension = self.factors ** (1 / (2 * self.df))
        return {"GVIF": self.factors, "Df": self.df, "GVIF^(1/(2*Df))": per_dimension}


class PredictorGroup(NamedTuple):
    """A predictor, those it interacts with, the rest, and the terms of the first two kinds."""

    name: str
    partners: list[str]
    others: list[str]
    terms: list[int]


def inflation(fit: HasLinearPredictor, groups: Sequence[Sequence[int]]) -> Inflation:
    """How far the other columns enlarge the confidence region of each group of terms."""
    terms = fit.estimates.terms
    assert terms is not None
    # A perfect fit's own covariances are all zero.
    covariance = (
        fit.solution.unscaled_covariance
        if isinstance(fit, Regression)
        else fit.estimates.covariance
    )
    slopes = terms >= 0
    correlation, owners = as_correlation(covariance[np.ix_(slopes, slopes)]), terms[slopes]
    masks = [np.isin(owners, group) for group in groups]
    volumes = [
        sum(np.linalg.slogdet(correlation[np.ix_(part, part)]).logabsdet for part in (own, ~own))
        for own in masks
    ]
    factors = np.exp(np.array(volumes) - np.linalg.slogdet(correlation).logabsdet)
    return Inflation(factors, np.sum(masks, axis=1, dtype=float))


def inflation_limits(factors: Floats, rows: int, columns: int, level: float) -> Floats:
    """As the performance package gives them, from the logit of each R squared: lower, upper."""
    explained = 1 - 1 / factors
    errors = (1 + 1 / explained) * (rows - columns - 1) / np.sqrt((rows**2 - 1) * (rows + 3))
    return 1 + (factors - 1) * np.exp(np.outer([-1, 1], errors) * t_multiplier(level, np.inf))


def predictor_groups(terms: Terms) -> list[PredictorGroup]:
    by_term = [
        [name for place in term for name in variable_names(terms.variables[place])]
        for term in terms.terms
    ]
    names, groups = list(dict.fromkeys(name for used in by_term for name in used)), []
    for name in names:
        linked = dict.fromkeys(other for used in by_term if name in used for other in used)
        partners = [other for other in linked if other != name]
        others = [other for other in names if other not in linked]
        places = [place for place, used in enumerate(by_term) if linked.keys() >= set(used)]
        groups.append(PredictorGroup(name, partners, others, places))
    return groups
