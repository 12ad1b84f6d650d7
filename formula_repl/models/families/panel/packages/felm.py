"""The fit of lfe's `felm`."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from formula_repl.models.families.panel import instruments
from formula_repl.models.families.panel.fit import PanelFit, ratio
from formula_repl.models.families.panel.stage import Stage
from formula_repl.models.families.panel.standard_errors import (
    Clustered,
    Errors,
    Robust,
    SmallSample,
    nested_places,
)
from formula_repl.models.protocol import Measures
from formula_repl.models.statistic import FTest
from formula_repl.numerics.absorption.effects import Effect
from formula_repl.values.core import Floats, Vector, doubles_or_na, list_of
from formula_repl.values.language import Language
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Part, Record

ROBUST = Robust("Heteroskedasticity-robust", SmallSample())


def clustered_errors(stage: Stage, clusters: dict[str, Effect], by_fewest: bool) -> Errors:
    """If any effect lies within the clusters, lfe counts none of them."""
    each = tuple(clusters.values())
    small = SmallSample(effects="full", t_df="conventional")
    small = SmallSample(effects="constant") if nested_places(stage, each) else small
    small = small._replace(g="min" if by_fewest else "conventional")
    return Clustered(f"Clustered ({' & '.join(clusters)})", small, each, ())


@dataclass(frozen=True)
class FelmFit(PanelFit):
    description: ClassVar[str] = "a fit from felm()"
    classes = ("felm",)
    predicted_name = "`{}(fit)`"

    # In a first stage: the regressor that it predicts, and the instruments' places in the stage.
    predicts: str | None = None
    excluded: tuple[int, ...] = ()

    @property
    def response_label(self) -> str:
        return self.predicts or super().response_label

    @property
    def clustered_by(self) -> str | None:
        names = self.errors.label.removeprefix("Clustered (").removesuffix(")")
        return names if isinstance(self.errors, Clustered) else None

    @property
    def wald_df(self) -> float:
        return self.covariance.df

    def first_stages(self) -> dict[str, Self]:
        excluded, stages = tuple(instruments.excluded(self.stage)), super().first_stages().items()
        return {name: replace(fit, predicts=name, excluded=excluded) for name, fit in stages}

    def robust(self, is_robust: bool) -> Self:
        """With clustered errors if it has clusters, and otherwise White's; or with neither."""
        own = self.errors if isinstance(self.errors, Clustered) else ROBUST
        return self.with_errors(own if is_robust else instruments.CLASSICAL)

    @property
    def projected_r_squared(self) -> float:
        return self.within_r_squared if self.absorbed else self.r_squared

    @property
    def full_test(self) -> FTest:
        count = self.stage.nrow - self.df_residual - self.has_constant
        explained = self.total_ss(about_mean=self.has_constant) - self.stage.second_stage_ss
        return FTest(ratio(explained, count * self.sigma**2), count, self.df_residual)

    def further_tests(self) -> dict[str, FTest]:
        df = self.errors.fewest - 1 if isinstance(self.errors, Clustered) else self.df_residual
        tests = {"proj model": self.slopes_test(df)}
        for title, places in (
            ("endog. vars", self.stage.endogenous),
            ("excl instr.", self.excluded),
        ):
            if places:
                test = instruments.joint_test(self.stage, places, self.errors.matrix_of)
                tests[title] = test._replace(df_residual=df)
        return tests

    def measures(self) -> Measures:
        return {
            "r.squared": self.r_squared,
            "adj.r.squared": self.adjusted(self.r_squared),
            "sigma": self.sigma,
            "statistic": self.full_test.statistic,
            "p.value": self.full_test.p_value,
            "df": self.df_residual,
            "df.residual": self.df_residual,
            "nobs": self.nobs,
        }

    def parts(self) -> dict[str, Part]:
        def by_row(numbers: Floats) -> Vector:
            return matrix(numbers[:, None], None, [self.response_label])

        def beta() -> Vector:
            return matrix(
                self.estimates.values[:, None], self.estimates.names, [self.response_label]
            )

        parts: dict[str, Part] = {
            "lhs": self.response_label,
            "beta": beta,
            "coefficients": beta,
            "N": self.nobs,
            "p": self.nobs - self.df_residual,
            "residuals": lambda: by_row(self.residuals),
            "response": lambda: by_row(self.response),
            "fitted.values": lambda: by_row(self.fitted),
            "df.residual": int(self.wald_df),
            "rank": self.nobs - self.df_residual,
            **self.robust(False)._tests("", "vcv"),
            **self.with_errors(ROBUST)._tests("r", "robustvcv"),
            **(self._tests("c", "clustervcv") if isinstance(self.errors, Clustered) else {}),
            "weights": None if self.prior_weights is None else np.sqrt(self.prior_weights),
            "call": Language(self.call),
            "formula": self.formula,
        }
        if self.stage.endogenous:
            parts["stage1"] = self._first_stage_value
        return parts

    def _tests(self, prefix: str, covariance: str) -> dict[str, Part]:
        return {
            covariance: lambda: self.estimates.covariance_value(),
            f"{prefix}se": lambda: doubles_or_na(self.table.standard_errors, self.table.names),
            f"{prefix}tval": lambda: doubles_or_na(self.table.statistics, self.table.names),
            f"{prefix}pval": lambda: doubles_or_na(self.table.p_values, self.table.names),
        }

    def _first_stage_value(self) -> Vector:
        """For several regressors, a list of fits that `summary` chooses among by `lhs`."""
        stages = {name: fit.to_value() for name, fit in self.first_stages().items()}
        several = list_of(stages.values(), stages).with_class("felm")
        return several if len(stages) > 1 else next(iter(stages.values()))

    def summary(self) -> Record:
        titles = {Clustered: "Cluster s.e.", Robust: "Robust s.e"}
        table, test, r_squared = self.table, self.full_test, self.r_squared
        headers = ["Estimate", titles.get(type(self.errors), "Std. Error"), "t value", "Pr(>|t|)"]
        parts: dict[str, Part] = {
            "call": Language(self.call),
            "coefficients": matrix(np.column_stack(table[1:5]), table.names, headers),
            "residuals": self.scaled_residuals,
            "fstat": test.statistic,
            "pval": test.p_value,
            "P.r.squared": self.projected_r_squared,
            "P.adj.r.squared": self.adjusted(self.projected_r_squared),
            **dict.fromkeys(["rse", "sigma"], self.sigma),
            "rdf": self.df_residual,
            **dict.fromkeys(["r2", "r.squared"], r_squared),
            **dict.fromkeys(["r2adj", "adj.r.squared"], self.adjusted(r_squared)),
            "N": self.nobs,
        }
        return Record(self, parts, ["summary.felm"])
