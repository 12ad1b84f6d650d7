"""How much variance the fixed terms, the groups and the residual each hold.

This is Nakagawa, Johnson and Schielzeth's (2017) partition, on the scale of the linear predictor,
with Johnson's (2014) mean variance for random slopes.
"""

import math
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.models.families.mixed.fit import MixedFit
from formula_repl.models.families.mixed.lme4.glmer import GlmerFit
from formula_repl.models.protocol import Model
from formula_repl.numerics.solver.families import (
    Binomial,
    Gamma,
    Gaussian,
    InverseGaussian,
    NegativeBinomial,
    Poisson,
)

# Of the latent error behind each link of a binomial model.
_LATENT_VARIANCES = {"logit": math.pi**2 / 3, "probit": 1.0, "cloglog": math.pi**2 / 6}


class Partition(NamedTuple):
    fixed: float
    by_group: dict[str, float]
    residual: float

    @classmethod
    def of(cls, fit: MixedFit) -> "Partition":
        """A grouping with a level for each row counts towards the residual."""
        by_group, residual = _group_variances(fit), _residual_variance(fit)
        for name, count in fit.matrices.level_counts.items():
            if count == fit.frame.nrow:
                residual += by_group.pop(name)
        fixed = float(np.var(fit.fixed_predictor - fit.matrices.offset, ddof=1))
        return cls(fixed, by_group, residual)

    @classmethod
    def among(cls, fit: Model) -> "Partition | None":
        """None unless the fit has random effects."""
        return cls.of(fit) if isinstance(fit, MixedFit) and fit.matrices.random else None

    @property
    def random(self) -> float:
        return sum(self.by_group.values())

    @property
    def total(self) -> float:
        return self.fixed + self.random + self.residual

    @property
    def adjusted_icc(self) -> float:
        return self.random / (self.random + self.residual)


def _group_variances(fit: MixedFit) -> dict[str, float]:
    variances, groups = fit.term_variances, fit.matrices.by_group
    return {name: sum(variances[place] for place in places) for name, places in groups.items()}


def _residual_variance(fit: MixedFit) -> float:
    if not isinstance(fit, GlmerFit) or isinstance(fit.family, Gaussian):
        return fit.sigma**2
    family, link = fit.family, fit.link.name
    if isinstance(family, Binomial) and link in _LATENT_VARIANCES:
        trials = fit.specification.observed.trials
        return _LATENT_VARIANCES[link] / (1 if trials is None else float(trials.mean()))
    if isinstance(family, Gamma) and link == "log":
        return math.log1p(fit.sigma**2)
    if isinstance(family, Poisson) and link == "sqrt":
        return 0.25
    if link != "log" or isinstance(family, Binomial | InverseGaussian):
        raise RxError(
            f"no residual variance is defined for the {family.name} family with the {link} link"
        )
    null = fit.refitted(fit.matrices.without(range(len(fit.terms.terms))))
    mean = math.exp(float(null.fixed_predictor.mean()) + sum(_group_variances(null).values()) / 2)
    return math.log1p(1 / mean + (1 / family.theta if isinstance(family, NegativeBinomial) else 0))
