"""What every fit offers."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np

from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.recipe import Recipe
from formula_repl.formula.scopes import updated_formula
from formula_repl.formula.terms import Terms
from formula_repl.lazy import cached_property
from formula_repl.models.inference.coefficients import CoefficientTable
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.meaning import Finding, Meaning
from formula_repl.models.random_effects import RandomEffects
from formula_repl.numerics.solver.families import Family
from formula_repl.syntax.deparse import label
from formula_repl.syntax.nodes import Call, variable_names
from formula_repl.values.core import Floats, Ints, Value, Vector, doubles
from formula_repl.values.language import Formula
from formula_repl.values.record import Part, Record, Wrappable, present

Measures = dict[str, Wrappable]


@dataclass(frozen=True, eq=False)
class Model(ABC):
    # For errors: "must be a fitted model, not ...". A family says "a fit from lm()".
    description: ClassVar[str] = "a fitted model"
    # False for a fit that read its rows by blocks, and refuses whatever needs them again.
    keeps_rows: ClassVar[bool] = True
    # What `linearHypothesis` and `Anova` use unless they are told.
    joint_test: ClassVar[Literal["F", "Chisq"]] = "Chisq"

    call: Call
    frame: ModelFrame

    @classmethod
    def behind(cls, value: Value | None) -> Self | None:
        """The fit with this capability that an R value stands for, if it stands for one."""
        payload = value.payload if isinstance(value, Record) else None
        return payload if isinstance(payload, cls) else None

    @property
    @abstractmethod
    def classes(self) -> tuple[str, ...]:
        """R's classes, such as ("negbin", "glm", "lm")."""

    @property
    @abstractmethod
    def estimates(self) -> Estimates:
        """Every coefficient, with NaN for one that is aliased."""

    @property
    def coefficient_estimates(self) -> Estimates:
        """Those that `coef` gives, and so `coeftest`: not the thresholds of an ordinal fit."""
        return self.estimates

    @abstractmethod
    def measures(self) -> Measures:
        """The numbers that describe the whole fit, with the names and order of broom's `glance`."""

    @abstractmethod
    def parts(self) -> dict[str, Part]:
        """What R code reads with `$`. A function is run when its part is read; None is left out.

        `coef`, `fitted`, `residuals`, `weights` and `update` read the parts of those names.
        """

    def to_value(self) -> Record:
        return Record(self, present(self.parts()), self.classes)

    @property
    def terms(self) -> Terms:
        """The fixed terms, whose places `estimates.terms` gives."""
        return self.frame.terms

    @property
    def fixed_predictors(self) -> list[str]:
        """Those over which marginal means are laid out."""
        return self.predictors

    @property
    def predictors(self) -> list[str]:
        """The names whose effects are of interest: not those of groups, instruments or offsets."""
        terms = self.terms
        used = terms.used_variables
        return [
            *dict.fromkeys(
                n for place in used for n in variable_names(terms.variables[place], members=True)
            )
        ]

    @property
    def formula(self) -> Formula:
        return self.terms.whole or self.terms.formula

    def formula_after(self, change: Formula) -> Formula:
        """For `update`: a dot in `change` stands for what was there."""
        return updated_formula(self.formula, change)

    @property
    def response_label(self) -> str:
        """As a heading shows it, with no backticks round a bare name."""
        return label(self.formula.response or self.formula.right)

    @property
    def absorbed_effects(self) -> dict[str, int]:
        """For a table: each fixed effect's count of levels. A varying slope is named "x (g)"."""
        return {}

    @property
    def error_kind(self) -> str | None:
        """For a table: the kind of standard error, such as "Clustered (firm)", if it was chosen."""
        return None

    @property
    def clustered_by(self) -> str | None:
        """For a table: the clusters that the call names, where its package's tables show them."""
        return None

    @property
    def random_effects(self) -> RandomEffects | None:
        """For a table: the variance components, if there are any."""
        return None

    def further_measures(self) -> dict[str, float]:
        """For a table: what `measures` lacks, such as "within.r.squared"."""
        return {}

    def smooth_tests(self) -> dict[str, tuple[float, float, float]]:
        """For a table: each smooth's effective and reference degrees of freedom, and p-value."""
        return {}

    @property
    def response_family(self) -> Family | None:
        """The distribution of the response, if it is one of a glm's."""
        return None

    @property
    def response_residuals(self) -> Floats | None:
        """The response less the fitted values, if both are one number for each row."""
        return None

    @property
    def prior_weights(self) -> Floats | None:
        return self.frame.weights

    @cached_property
    def counted_rows(self) -> Ints:
        """The places in `frame` of the rows whose weight is not zero."""
        weights = self.prior_weights
        return np.arange(self.frame.nrow) if weights is None else np.flatnonzero(weights)

    @cached_property
    def nobs(self) -> int:
        weights = self.prior_weights
        return self.frame.nrow if weights is None else int(np.count_nonzero(weights))

    @property
    def df_residual(self) -> float:
        return self.nobs - len(self.estimates.without_aliased().names)

    def degrees_of_freedom(self, contrasts: Floats) -> Floats:
        """For the t test of each row's combination of the estimates. Infinity means z."""
        return np.full(len(contrasts), math.inf)

    def with_df_method(self, name: str | None) -> tuple[Self, str]:
        """For marginal means: this fit with the degrees of freedom that emmeans calls `name`.

        None asks for the usual ones. Their name comes too, or "" if the family has no choice.
        """
        return self, ""

    @property
    def wald_df(self) -> float:
        """One number for all the coefficients, for tests under another covariance."""
        return self.df_residual

    @cached_property
    def table(self) -> CoefficientTable:
        """The test of each coefficient against zero."""
        estimates = self.estimates
        return CoefficientTable.of(estimates, self.degrees_of_freedom(np.eye(len(estimates.names))))

    @property
    def fixed_recipe(self) -> Recipe | None:
        """How the terms in `estimates.terms` become columns, if they do."""
        return None

    def meaning(self, component: str | None) -> Meaning | None:
        """What the coefficients of a component change. With None, `explain` passes over them."""
        return Meaning(f"the mean {self.response_label}")

    def findings(self) -> list[Finding]:
        """The checks and facts that suit the family, for `explain`."""
        return []

    def by_row(self, numbers: Floats) -> Vector:
        """A number for each fitted row, named after the rows."""
        return doubles(numbers, self.frame.row_labels)
