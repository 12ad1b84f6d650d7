"""What every mixed model has, whichever function fitted it."""

from abc import abstractmethod
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from formula_repl.formula.new_rows import NewRows
from formula_repl.formula.recipe import Recipe
from formula_repl.lazy import cached_property
from formula_repl.models.families.mixed.components import Block, components
from formula_repl.models.families.mixed.design import MixedDesign
from formula_repl.models.families.mixed.diagnosis import singularity
from formula_repl.models.inference.single_terms import Trial
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.likelihood import LogLikelihood
from formula_repl.models.meaning import Finding
from formula_repl.models.protocol import Basis, HasLikelihood, HasLinearPredictor, Refits
from formula_repl.models.random_effects import RandomEffects
from formula_repl.numerics.mixed.covariance import Structure, lower_factor
from formula_repl.numerics.mixed.effects import Blocks, Factors, sandwiched
from formula_repl.numerics.mixed.factorisation import Factorisation
from formula_repl.values.core import Floats, Vector, doubles

# A standard deviation below this share of the residual one, in standard units, counts as zero.
SINGULAR = 1e-4


class Optimum(NamedTuple):
    """`parameters` are in the coordinates of `Structure`, which saved fits thus rely on. The rest
    is in the units of the data."""

    parameters: Floats
    beta: Floats
    covariance: Floats
    sigma: float
    # For each random term: a root of its covariance, and its (width, levels) predicted effects.
    roots: list[Floats]
    effects: list[Floats]
    # Minus twice the log-likelihood, or the restricted one.
    deviance: float
    converged: bool


class PenalisedSystem(NamedTuple):
    """The equations for the effects at the optimum, in the structure's coordinates."""

    factors: Factors
    factorisation: Factorisation
    # What the factors are relative to.
    variance: float
    # Each fixed column, solved for as if it were the response.
    solved: Floats

    @property
    def effect_covariances(self) -> Blocks:
        """Given the data and the coefficients."""
        roots = [self.variance**0.5 * factor.T for factor in self.factors]
        return sandwiched(roots, self.factorisation.inverse)


@dataclass(frozen=True)
class MixedFit(HasLinearPredictor, Refits):
    description: ClassVar[str] = "a mixed model"

    recipe: Recipe
    matrices: MixedDesign
    optimum: Optimum

    @property
    @abstractmethod
    def is_restricted(self) -> bool:
        """Was it fitted by REML?"""

    @property
    @abstractmethod
    def response(self) -> Floats: ...

    @property
    @abstractmethod
    def parameter_count(self) -> int: ...

    @property
    @abstractmethod
    def structure(self) -> Structure: ...

    @abstractmethod
    def refitted(self, design: MixedDesign) -> Self:
        """The same kind of model on other columns, by maximum likelihood."""

    @abstractmethod
    def penalised_system(self) -> PenalisedSystem: ...

    @cached_property
    def estimates(self) -> Estimates:
        optimum, design = self.optimum, self.matrices
        return Estimates(design.names, optimum.beta, optimum.covariance, design.column_terms)

    @property
    def fixed_effects(self) -> Vector:
        return doubles(self.optimum.beta, self.matrices.names or None)

    @property
    def sigma(self) -> float:
        return self.optimum.sigma

    @property
    def has_residual_variance(self) -> bool:
        return True

    @property
    def likelihood_kind(self) -> str:
        """A restricted likelihood is that of the residuals from its own fixed terms."""
        if not self.is_restricted:
            return "a density"
        names = sorted(":".join(sorted(name.split(":"))) for name in self.matrices.names)
        return f"by REML given {', '.join(names)} (refit it by maximum likelihood)"

    @property
    def log_likelihood(self) -> LogLikelihood:
        return LogLikelihood(-self.optimum.deviance / 2, self.parameter_count, self.nobs)

    @cached_property
    def by_maximum_likelihood(self) -> Self:
        return self.refitted(self.matrices) if self.is_restricted else self

    @property
    def as_trial(self) -> Trial:
        """Restricted likelihoods of different fixed terms cannot be compared."""
        return Trial.of(self.by_maximum_likelihood.log_likelihood)

    def without(self, terms: Collection[int]) -> Trial:
        return self.refitted(self.matrices.without(terms)).as_trial if terms else self.as_trial

    def basis(self, rows: NewRows) -> Basis:
        return self.matrices.basis(rows)

    def predict(self, rows: NewRows, scale: str, at: Floats | None = None) -> Floats:
        """With each row's own groups' effects."""
        eta = self.basis(rows).times(self.optimum.beta if at is None else at)
        eta = eta + self.random_part(rows, range(len(self.matrices.random)))
        return self.link.inverse(eta) if scale == "response" else eta

    def random_part(self, rows: NewRows, places: Iterable[int], new: float | None = None) -> Floats:
        """What these terms add to each row. `new` is a new level's effect; None refuses one."""
        total = np.zeros(rows.nrow)
        for place in places:
            part = self.matrices.random[place]
            codes = part.codes_in(rows, allow_new=new is not None)
            effects = np.pad(
                self.optimum.effects[place], ((0, 0), (0, 1)), constant_values=new or 0
            )
            total += np.einsum(
                "nk,kn->n", rows.design(part.recipe).block(slice(None)), effects[:, codes]
            )
        return total

    @cached_property
    def fixed_predictor(self) -> Floats:
        return self.optimum.beta @ self.matrices.x + self.matrices.offset

    def predictor_with(self, effects: Iterable[Floats]) -> Floats:
        """On the fitted rows, with these effects for the leading terms."""
        total = self.fixed_predictor.copy()
        for part, own in zip(self.matrices.random, effects, strict=False):
            total += np.einsum("kn,kn->n", part.columns(self.frame), own[:, part.groups.codes])
        return total

    @cached_property
    def linear_predictors(self) -> Floats:
        return self.predictor_with(self.optimum.effects)

    @cached_property
    def fitted(self) -> Floats:
        return self.link.inverse(self.linear_predictors)

    @property
    def covariances(self) -> list[Floats]:
        return [root @ root.T for root in self.optimum.roots]

    @property
    def term_variances(self) -> list[float]:
        """What each term adds to the variance of a row, on average (Johnson, 2014)."""
        terms = zip(self.matrices.random, self.optimum.roots, strict=True)
        return [
            float(((root.T @ p.columns(self.frame)) ** 2).sum(axis=0).mean()) for p, root in terms
        ]

    @property
    def relative_factors(self) -> list[Floats]:
        """Each term's lower Cholesky factor: lme4's theta."""
        scale = self.sigma if self.has_residual_variance else 1.0
        return [lower_factor(root / scale) for root in self.optimum.roots]

    @property
    def blocks(self) -> list[Block]:
        terms = zip(self.matrices.term_names, self.matrices.random, self.covariances, strict=True)
        return [
            Block(group, part.names, covariance, part.bar.shape not in ("diagonal", "identity"))
            for group, part, covariance in terms
        ]

    @property
    def response_residuals(self) -> Floats:
        return self.response - self.fitted

    @property
    def random_effects(self) -> RandomEffects | None:
        if not self.blocks:
            return None
        each = components(self.blocks, self.residual_deviation)
        return RandomEffects([*each], self.matrices.level_counts)

    @property
    def residual_deviation(self) -> float | None:
        return self.sigma if self.has_residual_variance else None

    def ranks(self, tolerance: float = SINGULAR) -> list[int]:
        """In how many directions each term's effects vary. Units and origins do not matter."""
        structure = self.structure
        factors = structure.factors(self.optimum.parameters[: structure.count])
        own = (factors[placed.grouping][placed.span, placed.span] for placed in structure.placed)
        return [int(np.linalg.matrix_rank(factor, tolerance)) for factor in own]

    def is_singular(self, tolerance: float = SINGULAR) -> bool:
        pairs = zip(self.ranks(tolerance), self.matrices.random, strict=True)
        return any(rank < len(part.names) for rank, part in pairs)

    @property
    def singular_terms(self) -> list[str]:
        """For each term at the boundary, what is at fault and what to try."""
        terms = zip(self.matrices.random, self.ranks(), self.covariances, strict=True)
        zero = SINGULAR * (self.residual_deviation or 1.0)
        return [
            singularity(part, self.frame, rank, covariance, zero)
            for part, rank, covariance in terms
            if rank < len(part.names)
        ]

    def findings(self) -> list[Finding]:
        findings, variances = [], self.term_variances
        for group, places in self.matrices.by_group.items():
            own = sum(variances[place] for place in places)
            verdict = (
                f"{self.matrices.level_counts[group]:,} levels, standard deviation {own**0.5:.4g}"
            )
            if not self.has_residual_variance:
                findings.append(Finding(group, verdict, "It is on the scale of the link."))
                continue
            share = own / (sum(variances) + self.sigma**2)
            findings.append(
                Finding(
                    group,
                    verdict,
                    f"That is {share:.0%} of the variance that the fixed terms leave.",
                )
            )
        return findings + [Finding("Singular fit", "found", text) for text in self.singular_terms]

    @cached_property
    def conditional_covariances(self) -> list[Floats]:
        """For each term, (width, width, levels)."""
        blocks, found = self.penalised_system().effect_covariances, []
        for placed in self.structure.placed:
            own = blocks[placed.grouping, placed.grouping][placed.span, placed.span]
            back = np.linalg.inv(placed.triangle)
            found.append(np.einsum("ab,bcl,dc->adl", back, own, back))
        return found


def by_maximum_likelihood(fit: HasLikelihood) -> HasLikelihood:
    return fit.by_maximum_likelihood if isinstance(fit, MixedFit) else fit


def is_restricted(fit: HasLikelihood) -> bool:
    return isinstance(fit, MixedFit) and fit.is_restricted
