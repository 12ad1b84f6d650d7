"""The fit of lme, whose groupings are nested."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from formula_repl.errors import RxError
from formula_repl.lazy import cached_property
from formula_repl.models.families.mixed.nlme.fit import NlmeFit
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.protocol import Measures
from formula_repl.values.core import Floats, Vector, doubles
from formula_repl.values.frame import Frame
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Part


@dataclass(frozen=True)
class LmeFit(NlmeFit):
    description: ClassVar[str] = "a fit from lme()"

    # Means have the errors of the summary's table. They vary from group to group, so their
    # intercept is judged at the outermost level.
    is_for_means: bool = False

    @property
    def classes(self) -> tuple[str, ...]:
        return ("lme",)

    @cached_property
    def column_df(self) -> Floats:
        """A term is tested at the outermost level within whose groups it is constant
        (Pinheiro and Bates, 2000, section 2.4.2)."""
        design, x = self.matrices, self.matrices.x
        depths = np.full(len(x), len(design.random))
        for depth, part in reversed(list(enumerate(design.random))):
            depths[[part.groups.holds_constant(column) for column in x]] = depth
        owners = design.column_terms
        depths = np.array([depths[owners == owner].max() for owner in owners], dtype=np.int64)
        has_intercept = self.terms.has_intercept
        sizes = [int(has_intercept), *design.level_counts.values(), self.nobs + (not has_intercept)]
        by_depth = np.diff(sizes) - np.bincount(depths[owners >= 0], minlength=len(sizes) - 1)
        return np.asarray(np.where(owners < 0, by_depth.max(), by_depth[depths]), dtype=float)

    @cached_property
    def estimates(self) -> Estimates:
        return self.unbiased if self.is_for_means else super().estimates

    def degrees_of_freedom(self, contrasts: Floats) -> Floats:
        """The fewest among the coefficients that are used."""
        df = self.column_df
        if self.is_for_means:
            outermost = next(iter(self.matrices.level_counts.values()))
            df = np.where(self.matrices.column_terms < 0, outermost - 1, df)
        return np.asarray(np.where(np.abs(contrasts) > 1e-10, df, np.inf).min(1, initial=np.inf))

    def with_df_method(self, name: str | None) -> tuple[Self, str]:
        if name not in (None, "containment"):
            raise RxError("the method for degrees of freedom of lme() must be containment")
        return replace(self, is_for_means=True), "containment"

    def fitted_at(self, level: int) -> Floats:
        """With the effects of the outermost `level` groupings."""
        return self.predictor_with(self.optimum.effects[:level])

    def measures(self) -> Measures:
        deviance = {} if self.is_reml else {"deviance": self.optimum.deviance}
        return {
            "nobs": self.nobs,
            "sigma": self.sigma,
            **self.log_likelihood.measures(),
            **deviance,
        }

    def parts(self) -> dict[str, Part]:
        names, random = ["fixed", *(level.name for level in self.levels)], self.matrices.random

        def by_level() -> Floats:
            return np.column_stack([self.fitted_at(level) for level in range(len(names))])

        def effects() -> dict[str, Vector]:
            each = zip(names[1:], random, self.optimum.effects, strict=True)
            return {name: matrix(own.T, part.groups.levels, part.names) for name, part, own in each}

        rows, counts = self.frame.row_labels, self.matrices.level_counts.values()
        return super().parts() | {
            "dims": {
                "N": self.nobs,
                "Q": len(random),
                "ngrps": doubles([*counts][::-1], names[:0:-1]),
            },
            "coefficients": lambda: {"fixed": self.fixed_effects, "random": effects()},
            "varFix": lambda: self.estimates.covariance_value(),
            "groups": lambda: Frame(
                names[1:], [p.groups.to_value() for p in random], self.frame.row_names
            ),
            "fitted": lambda: matrix(by_level(), rows, names),
            "residuals": lambda: matrix(self.response[:, None] - by_level(), rows, names),
            "fixDF": lambda: {"X": doubles(self.column_df, self.matrices.names)},
        }
