"""What some fits can do besides."""

from abc import abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from formula_repl.formula.design import Design
from formula_repl.formula.new_rows import NewRows, fitted_ranges
from formula_repl.formula.recipe import Recipe
from formula_repl.formula.submodels import design_of_terms
from formula_repl.formula.terms import Terms
from formula_repl.lazy import cached_property
from formula_repl.models.inference.single_terms import Changes, Trial
from formula_repl.models.likelihood import Criterion, LogLikelihood
from formula_repl.models.meaning import Meaning, meaning_under
from formula_repl.models.protocol.model import Model
from formula_repl.numerics.solver.links import Link
from formula_repl.values.core import Floats, Mask


class HasLikelihood(Model):
    """For logLik, AIC, BIC, lrtest and anova(a, b)."""

    description: ClassVar[str] = "a fit with a likelihood"

    @property
    @abstractmethod
    def log_likelihood(self) -> LogLikelihood: ...

    @property
    def likelihood_kind(self) -> str:
        """Only likelihoods of one kind rank fits: "a probability" for counts and categories."""
        return "a density"


class Predicts(Model):
    """For predict, augment and marginal effects."""

    description: ClassVar[str] = "a fit that can predict"

    @property
    def scales(self) -> tuple[str, ...]:
        """The types that `predict` takes."""
        return ("response",)

    @property
    def effect_scale(self) -> str:
        """The one of `scales` that slopes and comparisons are given in by default."""
        return self.scales[0]

    @property
    def outcomes(self) -> Sequence[str] | None:
        """The categories or responses, if a prediction has a column for each."""
        return None

    def uncounted(self, scale: str) -> str:
        """What else a prediction on this scale rests on, whose error the estimates lack."""
        return ""

    @property
    def prediction_label(self) -> str:
        """For an axis: what the inverse of the link, or else the first of `scales`, predicts."""
        return self.response_label

    @cached_property
    def predictor_ranges(self) -> dict[str, tuple[float, float]]:
        return fitted_ranges(self.frame, self.predictors)

    @abstractmethod
    def predict(self, rows: NewRows, scale: str, at: Floats | None = None) -> Floats:
        """`at` replaces `estimates.values`, so that one delta method serves every family."""


class Basis(NamedTuple):
    """`x` has a column for each of the estimates. The linear predictor is x b + offset."""

    x: Floats
    offset: Floats | None = None
    # False for a row that leans on an aliased column. None if all can be estimated.
    estimable: Mask | None = None

    def times(self, coefficients: Floats) -> Floats:
        eta = self.x @ np.nan_to_num(coefficients)
        return eta if self.offset is None else eta + self.offset


@dataclass(frozen=True, eq=False)
class HasLinearPredictor(Predicts):
    """For model.matrix, tests of terms and marginal means."""

    description: ClassVar[str] = "a fit with a linear predictor"

    # How the fixed terms become columns.
    recipe: Recipe

    @property
    def terms(self) -> Terms:
        return self.recipe.terms

    @property
    def fixed_recipe(self) -> Recipe:
        return self.recipe

    def meaning(self, component: str | None) -> Meaning | None:
        return meaning_under(self.link, self.frame, self.terms.variables[0])

    @cached_property
    def design(self) -> Design:
        return Design.of(self.frame, self.recipe)

    def design_without(self, terms: Collection[int]) -> Design:
        places = (place for place in range(len(self.terms.terms)) if place not in terms)
        return design_of_terms(self.frame, self.recipe, places)

    @property
    @abstractmethod
    def link(self) -> Link: ...

    @abstractmethod
    def basis(self, rows: NewRows) -> Basis: ...

    def basis_for_means(self, rows: NewRows) -> Basis:
        """Marginal means count from zero and omit random effects, even if `basis` does not."""
        return self.basis(rows)

    @property
    def scales(self) -> tuple[str, ...]:
        return "response", "link"

    def predict(self, rows: NewRows, scale: str, at: Floats | None = None) -> Floats:
        eta = self.basis(rows).times(self.estimates.values if at is None else at)
        return self.link.inverse(eta) if scale == "response" else eta


class HasScores(Model):
    """For every robust and clustered covariance. Both parts leave out aliased coefficients."""

    description: ClassVar[str] = "a fit with a score for each row"
    # What `vcovCL` uses unless it is told.
    cluster_correction: ClassVar[Literal["HC0", "HC1"]] = "HC0"

    @property
    @abstractmethod
    def scores(self) -> Floats:
        """Each row's share of the equations that the estimates solve: sandwich's `estfun`."""

    @property
    @abstractmethod
    def bread(self) -> Floats:
        """The inverse of the scores' mean derivative over the counted rows, less its sign."""

    @property
    def leverages(self) -> Floats | None:
        """For HC2 and its kin, if the fit has them."""
        return None

    @property
    def response_count(self) -> int:
        """How many responses share the design, each with coefficients of its own."""
        return 1


class Refits(HasLikelihood):
    """For drop1, add1, step and likelihood-ratio tests of terms."""

    description: ClassVar[str] = "a fit whose terms can be dropped"
    # True if `without` holds a parameter, such as theta, that a fresh fit would estimate again.
    holds_a_parameter: ClassVar[bool] = False

    @abstractmethod
    def without(self, terms: Collection[int]) -> Trial:
        """The fit to the same rows, less the terms at these places."""

    @property
    def as_trial(self) -> Trial:
        return Trial.of(self.log_likelihood)

    def criterion(self, criterion: Criterion) -> tuple[float, float]:
        """What `extractAIC` gives: the parameters counted, and the criterion."""
        criterion.require_no_scale()
        return self.log_likelihood.df, self.log_likelihood.penalised(criterion.k)

    def changes(
        self, labels: Sequence[str], trials: list[Trial], rows: int, added: bool
    ) -> Changes:
        """The table of `drop1` or `add1`. A family with other columns gives a subclass."""
        return Changes(self.formula, labels, trials, rows, added)
