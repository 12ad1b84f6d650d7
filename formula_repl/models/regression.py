"""A fit that is, or ends with, weighted least squares on one design: `lm`, `glm` and their kin.

Its solution gives leverages, and so every diagnostic of a row.
"""

from abc import abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from formula_repl.errors import advise, listing, warn
from formula_repl.formula.design import Design
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.new_rows import NewRows
from formula_repl.lazy import cached_property
from formula_repl.models.inference.single_terms import Trial
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.protocol import Basis, HasLinearPredictor, HasScores, Refits
from formula_repl.numerics.solver.families import Family
from formula_repl.numerics.solver.least_squares import Solution
from formula_repl.numerics.solver.links import Link
from formula_repl.values.core import Floats, Ints, Mask, Vector, doubles_or_na

ResidualType = Literal["deviance", "pearson", "working", "response", "partial"]


@dataclass(frozen=True, eq=False)
class Regression(HasLinearPredictor, HasScores, Refits):
    description: ClassVar[str] = "a fit from lm() or glm()"
    # True if `solution` fits a working response, so that the types of residual differ.
    is_generalised: ClassVar[bool]

    solution: Solution
    tol: float

    @property
    @abstractmethod
    def family(self) -> Family: ...

    @property
    @abstractmethod
    def response(self) -> Floats: ...

    @property
    @abstractmethod
    def fitted(self) -> Floats: ...

    @property
    @abstractmethod
    def linear_predictors(self) -> Floats: ...

    @property
    @abstractmethod
    def deviance(self) -> float:
        """For a linear fit, the weighted sum of squared residuals."""

    @property
    @abstractmethod
    def dispersion(self) -> float: ...

    @property
    def response_family(self) -> Family:
        return self.family

    @property
    def response_residuals(self) -> Floats:
        return self.response - self.fitted

    @abstractmethod
    def residuals_of(self, kind: ResidualType) -> Floats:
        """Partial residuals start from the working ones, so those are given for them."""

    @abstractmethod
    def without(self, terms: Collection[int], *, scores: bool = False) -> Trial:
        """With `scores`, the trial has Rao's statistic."""

    @abstractmethod
    def trials_on(
        self, frame: ModelFrame, designs: Sequence[Design], *, scores: bool
    ) -> list[Trial]:
        """This model's own design, then larger ones, fitted to a frame with more variables."""

    @abstractmethod
    def has_deviance(self, deviance: float) -> bool:
        """Could a second fit to the same data have given this?"""

    @property
    def link(self) -> Link:
        return self.family.link

    @property
    def names(self) -> list[str]:
        return self.recipe.names

    @property
    def estimated_names(self) -> list[str]:
        return [self.names[place] for place in self.solution.kept]

    @property
    def estimated_terms(self) -> Ints:
        """The place of the term that each estimate belongs to, with -1 for the intercept."""
        return self.recipe.column_terms[self.solution.kept]

    @property
    def aliased(self) -> Mask:
        return np.isnan(self.solution.coefficients)

    @property
    def has_aliased(self) -> bool:
        return self.rank < len(self.solution.coefficients)

    @property
    def coefficients(self) -> Vector:
        """Named, with NA for those that are aliased."""
        return doubles_or_na(self.solution.coefficients, self.names or None)

    @property
    def covariance(self) -> Floats:
        """Of the estimated coefficients."""
        return self.solution.unscaled_covariance * self.dispersion

    @cached_property
    def estimates(self) -> Estimates:
        covariance = self.with_aliased(self.covariance)
        return Estimates(
            self.names, self.solution.coefficients, covariance, self.recipe.column_terms
        )

    @cached_property
    def rank(self) -> int:
        return len(self.solution.kept)

    @property
    def df_residual(self) -> int:
        return self.nobs - self.rank

    def degrees_of_freedom(self, contrasts: Floats) -> Floats:
        return np.full(
            len(contrasts), np.inf if self.family.dispersion else float(self.df_residual)
        )

    @property
    def omitted_count(self) -> int:
        return len(self.frame.omitted)

    @property
    def solver_weights(self) -> Floats | None:
        """The weights of the least-squares problem that `solution` solves."""
        return self.prior_weights

    @property
    def weighted_at(self) -> Floats | None:
        """The coefficients that gave `solver_weights`, or None for where an iteration starts."""
        return None

    @property
    def as_trial(self) -> Trial:
        return Trial(self.rank, self.deviance)

    def warn_of_f_test(self) -> None:
        if self.family.dispersion is not None:
            warn(f"using F test with a '{self.family.name}' family is inappropriate")

    def basis(self, rows: NewRows) -> Basis:
        x = rows.design(self.recipe).block(slice(None))
        return Basis(x, rows.offset, self.estimable(x) if self.has_aliased else None)

    def estimable(self, x: Floats) -> Mask:
        return self.solution.estimable(x, self.tol)

    @cached_property
    def score_residuals(self) -> Floats:
        """What multiplies each row of the design to give its score, but for `score_scale`."""
        residuals, weights = self.residuals_of("working"), self.solver_weights
        return residuals if weights is None else residuals * weights

    @property
    def score_scale(self) -> float:
        """It divides the scores and multiplies the bread, so it cancels in a whole sandwich."""
        return 1.0

    @property
    def scores(self) -> Floats:
        x = self.design.block(slice(None))[:, self.solution.kept]
        return x * (self.score_residuals / self.score_scale)[:, None]

    @cached_property
    def leverages(self) -> Floats:
        variances, weights = self.unscaled_variances(self.design), self.solver_weights
        return variances if weights is None else variances * weights

    def unscaled_variances(self, design: Design) -> Floats:
        """x'(X'WX)^-1 x for each row, with no n by n matrix formed."""
        bases = (self.solution.orthonormal(x) for _, x in design.blocks())
        return np.concatenate([np.einsum("ij,ij->i", basis, basis) for basis in bases])

    @property
    def bread(self) -> Floats:
        return self.solution.unscaled_covariance * self.nobs * self.score_scale

    def with_aliased(self, covariance: Floats) -> Floats:
        """A matrix over the estimated coefficients, spread over all of them with NaN."""
        if not self.has_aliased:
            return covariance
        full = np.full((len(self.names),) * 2, np.nan)
        full[np.ix_(self.solution.kept, self.solution.kept)] = covariance
        return full

    @property
    def aliases(self) -> Floats:
        return self.solution.aliases

    def advise_on_aliases(self) -> None:
        """Say why a coefficient is NA."""
        if not self.has_aliased:
            return
        lost: Ints = np.flatnonzero(self.aliased)
        if self.rank == self.nobs:
            advise(f"{self.nobs} rows cannot estimate {len(self.names)} coefficients: some are NA")
            return
        triangle, centre = self.solution.triangle, self.solution.centre
        sizes = np.hypot(np.linalg.norm(triangle, axis=0), triangle[:1, :1].sum() * centre)
        reasons = []
        for place, shares in zip(lost[:3], np.abs(self.aliases.T[:3]) * sizes, strict=True):
            needed = np.flatnonzero(shares > max(1e-6, self.tol) * shares.max(initial=0))
            others = [self.names[column] for column in self.solution.kept[needed]]
            cause = f"follows from {listing(others, 4)}" if others else "is zero in every row"
            cause = "is constant" if others == ["(Intercept)"] else cause
            reasons.append(f"{self.names[place]} {cause}")
        more = f"; and {len(lost) - 3} more" if len(lost) > 3 else ""
        advise(f"not every coefficient can be estimated: {'; '.join(reasons)}{more}")
