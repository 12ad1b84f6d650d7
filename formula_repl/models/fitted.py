"""What every fitted model has, whatever its family."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from formula_repl.errors import advise, listing
from formula_repl.formula.design import Design
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.recipe import Recipe
from formula_repl.formula.terms import Terms
from formula_repl.numerics.solver.least_squares import Solution
from formula_repl.syntax.deparse import label
from formula_repl.syntax.nodes import Call
from formula_repl.values.core import Floats, Ints, Mask, Value, Vector, doubles, doubles_or_na
from formula_repl.values.record import Record


@dataclass(frozen=True)
class FittedModel:
    description: ClassVar[str] = "a fitted model"
    # False for a fit that read its rows by blocks, and refuses whatever needs them again.
    keeps_rows: ClassVar[bool] = True

    call: Call
    frame: ModelFrame
    design: Design
    solution: Solution
    tol: float

    @classmethod
    def behind(cls, value: Value | None) -> Self | None:
        """The fit of this class that an R value stands for, if it stands for one."""
        payload = value.payload if isinstance(value, Record) else None
        return payload if isinstance(payload, cls) else None

    @property
    def recipe(self) -> Recipe:
        return self.design.recipe

    @property
    def terms(self) -> Terms:
        return self.recipe.terms

    @property
    def response_label(self) -> str:
        """As a heading shows it, with no backticks round a bare name."""
        return label(self.terms.variables[0])

    @property
    def names(self) -> list[str]:
        return self.recipe.names

    @property
    def estimated_names(self) -> list[str]:
        return [self.names[place] for place in self.solution.kept]

    @property
    def estimates(self) -> Floats:
        """The coefficients that are not aliased."""
        return self.solution.coefficients[self.solution.kept]

    @property
    def estimated_terms(self) -> Ints:
        """The place of the term that each estimate belongs to, with -1 for the intercept."""
        return np.array(self.recipe.assign, dtype=np.int64)[self.solution.kept] - 1

    @property
    def aliased(self) -> Mask:
        return np.isnan(self.solution.coefficients)

    @property
    def coefficients(self) -> Vector:
        """Named, with NA for those that are aliased."""
        return doubles_or_na(self.solution.coefficients, self.names or None)

    @property
    def rank(self) -> int:
        return len(self.solution.kept)

    @property
    def prior_weights(self) -> Floats | None:
        return self.frame.weights

    @property
    def solver_weights(self) -> Floats | None:
        """The weights of the least-squares problem that `solution` solves."""
        return self.prior_weights

    @cached_property
    def nobs(self) -> int:
        """Rows of weight zero do not count."""
        weights = self.prior_weights
        return self.frame.nrow if weights is None else int(np.count_nonzero(weights))

    @property
    def df_residual(self) -> int:
        return self.nobs - self.rank

    @property
    def omitted_count(self) -> int:
        return len(self.frame.omitted)

    def by_row(self, numbers: Floats) -> Vector:
        """A number for each fitted row, named after the rows."""
        return doubles(numbers, self.frame.row_labels)

    def with_aliased(self, covariance: Floats) -> Floats:
        """A matrix over the estimated coefficients, spread over all of them with NaN."""
        full = np.full((len(self.names),) * 2, np.nan)
        full[np.ix_(self.solution.kept, self.solution.kept)] = covariance
        return full

    @property
    def aliases(self) -> Floats:
        return self.solution.aliases

    def advise_on_aliases(self) -> None:
        """Say why a coefficient is NA."""
        lost: Ints = np.flatnonzero(self.aliased)
        if not len(lost):
            return
        if self.rank == self.nobs:
            advise(f"{self.nobs} rows cannot estimate {len(self.names)} coefficients: some are NA")
            return
        triangle, centre = self.solution.triangle, self.solution.centre
        sizes = np.hypot(np.linalg.norm(triangle, axis=0), triangle[:1, :1].sum() * centre)
        reasons = []
        for place, shares in zip(lost, np.abs(self.aliases.T) * sizes, strict=True):
            needed = np.flatnonzero(shares > max(1e-6, self.tol) * shares.max(initial=0))
            others = [self.estimated_names[column] for column in needed]
            cause = f"follows from {listing(others, 4)}" if others else "is zero in every row"
            cause = "is constant" if others == ["(Intercept)"] else cause
            reasons.append(f"{self.names[place]} {cause}")
        more = f"; and {len(reasons) - 3} more" if len(reasons) > 3 else ""
        advise(f"not every coefficient can be estimated: {'; '.join(reasons[:3])}{more}")
