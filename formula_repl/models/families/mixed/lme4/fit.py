"""What the fits of lmer and glmer share."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from formula_repl.formula.as_values import frame_value, terms_value
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.recipe import ContrastChoice
from formula_repl.models.families.mixed.bars import RandomBar
from formula_repl.models.families.mixed.design import RandomPart
from formula_repl.models.families.mixed.fit import MixedFit
from formula_repl.models.inference.anova_table import AnovaTable, Test
from formula_repl.models.inference.single_terms import Changes, Trial
from formula_repl.models.likelihood import Criterion
from formula_repl.models.protocol import Measures
from formula_repl.models.regression import ResidualType
from formula_repl.numerics.solver.families import Family
from formula_repl.values.core import Floats, Vector, doubles
from formula_repl.values.language import Language
from formula_repl.values.record import Part


@dataclass(frozen=True)
class Lme4Fit(MixedFit):
    description: ClassVar[str] = "a fit from lmer() or glmer()"

    # The one that R would have used. It is only printed.
    optimizer: str

    @property
    @abstractmethod
    def family(self) -> Family: ...

    @property
    def response_family(self) -> Family:
        return self.family

    @property
    @abstractmethod
    def title(self) -> str: ...

    @property
    def summary_title(self) -> str:
        return self.title

    @property
    @abstractmethod
    def coefficient_columns(self) -> dict[str, Floats]:
        """The table of its summary."""

    @property
    def conditional_covariance(self) -> Floats:
        """Of the coefficients, if the variances were known."""
        return self.optimum.covariance

    @property
    @abstractmethod
    def deviance(self) -> float: ...

    @property
    @abstractmethod
    def working_weights(self) -> Floats: ...

    @abstractmethod
    def residuals_of(self, kind: ResidualType) -> Floats: ...

    @abstractmethod
    def on_frame(self, frame: ModelFrame) -> Self:
        """Fitted again to a frame that differs only in its response."""

    @property
    def df_residual(self) -> int:
        return self.nobs - self.parameter_count

    @property
    def wald_df(self) -> float:
        return np.inf

    @property
    def scaled_residuals(self) -> Floats:
        return self.residuals_of("pearson") / self.sigma

    @property
    def theta(self) -> Vector:
        names, values = [], []
        for part, lower in zip(self.matrices.random, self.relative_factors, strict=True):
            for column, row in zip(*np.triu_indices(len(lower)), strict=True):
                if row == column or part.bar.shape == "unstructured":
                    pair = dict.fromkeys([part.names[row], part.names[column]])
                    names.append(".".join([part.name, *pair]))
                    values.append(lower[row, column])
        return doubles(values, names)

    @property
    def criteria(self) -> Vector:
        if self.is_restricted:
            return doubles([self.optimum.deviance], ["REML"])
        own = self.log_likelihood
        numbers = [own.aic, own.bic, own.value, self.optimum.deviance, self.df_residual]
        return doubles(numbers, ["AIC", "BIC", "logLik", "-2*log(L)", "df.resid"])

    def measures(self) -> Measures:
        criterion = (
            {"REMLcrit": self.optimum.deviance}
            if self.is_restricted
            else {"deviance": self.deviance}
        )
        sizes: Measures = {"nobs": self.nobs, "sigma": self.sigma}
        return {
            **sizes,
            **self.log_likelihood.measures(),
            **criterion,
            "df.residual": self.df_residual,
        }

    def parts(self) -> dict[str, Part]:
        """In R these are slots, read with `@`."""
        frame = self.frame
        return {
            "call": Language(self.call),
            "frame": lambda: frame_value(frame),
            "flist": lambda: {part.name: part.groups.to_value() for part in self.matrices.random},
            "cnms": lambda: {part.name: part.names for part in self.matrices.random},
            "theta": lambda: self.theta.bare(),
            "beta": self.optimum.beta,
            "optinfo": {
                "optimizer": self.optimizer,
                "conv": {"opt": int(not self.optimum.converged), "lme4": {}},
            },
            "fitted.values": lambda: self.by_row(self.fitted),
            "residuals": lambda: self.by_row(self.residuals_of("response")),
            "na.action": frame.omitted_rows(),
            "terms": lambda: terms_value(self.terms, frame),
        }

    def criterion(self, criterion: Criterion) -> tuple[float, float]:
        criterion.require_no_scale()
        return self.parameter_count, self.by_maximum_likelihood.log_likelihood.penalised(
            criterion.k
        )

    def changes(
        self, labels: Sequence[str], trials: list[Trial], rows: int, added: bool
    ) -> Changes:
        return _Changes(self.formula, labels, trials, rows, added)


class _Changes(Changes):
    def table(self, criterion: Criterion, test: Test | None = None) -> AnovaTable:
        table = super().table(criterion, test)
        names = {} if self.are_additions else {"Df": "npar", "Pr(>Chi)": "Pr(Chi)"}
        return table._replace(columns={names.get(n, n): own for n, own in table.columns.items()})


def random_parts(
    frame: ModelFrame, bars: Sequence[RandomBar], choice: ContrastChoice
) -> list[RandomPart]:
    """Groupings with more levels come first. If that moves any, lme4 reverses the ties."""
    parts = [RandomPart.of(bar, frame, choice, ":") for bar in bars]
    counts = [len(part.groups.levels) for part in parts]
    if counts == sorted(counts, reverse=True):
        return parts
    return sorted(parts, key=lambda part: len(part.groups.levels))[::-1]
