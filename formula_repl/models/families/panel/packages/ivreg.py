"""The fit of AER's `ivreg`, and its summary."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from formula_repl.formula.as_values import frame_value
from formula_repl.models.families.panel import instruments
from formula_repl.models.families.panel.fit import PanelFit
from formula_repl.models.inference.coefficients import CoefficientTable
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.protocol import Measures
from formula_repl.models.statistic import ChiSquareTest, FTest
from formula_repl.values.core import Floats, Vector
from formula_repl.values.language import Language
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Part, Record, present

Diagnostics = dict[str, FTest | ChiSquareTest]


@dataclass(frozen=True)
class IvregFit(PanelFit):
    description: ClassVar[str] = "a fit from ivreg()"
    classes = ("ivreg",)

    @property
    def leverages(self) -> Floats:
        """How far each row's response moves its own fitted value."""
        own = self.stage.regression.root.T @ self.stage.columns[self.stage.regression.kept]
        shares: Floats = np.einsum("ij,ij->j", own, self.stage.basis)
        return shares if self.stage.weights is None else shares * self.stage.weights

    def measures(self) -> Measures:
        test = self.slopes_test(self.df_residual)
        return {
            "r.squared": self.r_squared,
            "adj.r.squared": self.adjusted(self.r_squared),
            "sigma": self.sigma,
            "statistic": test.statistic,
            "p.value": test.p_value,
            "df": self.stage.rank,
            "df.residual": self.df_residual,
            "nobs": self.nobs,
        }

    def parts(self) -> dict[str, Part]:
        names = self.estimates.without_aliased().names
        return {
            "coefficients": self.coefficients,
            "residuals": lambda: self.by_row(self.residuals),
            "fitted.values": lambda: self.by_row(self.fitted),
            "weights": self.prior_weights,
            "offset": self.offset,
            "n": self.frame.nrow,
            "nobs": self.nobs,
            "rank": self.stage.rank,
            "df.residual": self.df_residual,
            "cov.unscaled": lambda: matrix(self.stage.regression.unscaled_covariance, names, names),
            "sigma": self.sigma,
            "call": Language(self.call),
            "formula": self.formula,
            "na.action": self.frame.omitted_rows(),
            "model": lambda: frame_value(self.frame),
            "y": lambda: self.by_row(self.response),
        }


def diagnostics_of(fit: PanelFit, errors: instruments.CovarianceOf) -> Diagnostics:
    """All but the test of the spare instruments, which each package names for itself."""
    names, stage = fit.endogenous_names, fit.stage
    titles = [f"Weak instruments ({n})" if len(names) > 1 else "Weak instruments" for n in names]
    tests = [instruments.strength(stage, place, errors) for place in stage.endogenous]
    return {
        **dict(zip(titles, tests, strict=True)),
        "Wu-Hausman": instruments.wu_hausman(stage, errors),
    }


def diagnostics_table(tests: Diagnostics, headers: list[str]) -> Vector:
    rows = [
        [
            test[1],
            test.df_residual if isinstance(test, FTest) else math.nan,
            test.statistic,
            test.p_value,
        ]
        for test in tests.values()
    ]
    return matrix(np.array(rows, dtype=np.float64), list(tests), headers)


@dataclass(frozen=True)
class IvregSummary:
    description: ClassVar[str] = "the summary of a fit from ivreg()"

    fit: IvregFit
    estimates: Estimates
    df: float
    diagnostics: Vector | None

    @property
    def wald(self) -> FTest:
        """With infinite degrees of freedom, the statistic that is shown is a chi-squared."""
        return self.fit.slopes_test(self.df, self.estimates)

    def to_value(self) -> Record:
        fit, test = self.fit, self.wald
        wald = [test.statistic, test.p_value, test.df_model, self.df]
        wald = [test.statistic * test.df_model, *wald[1:3]] if math.isinf(self.df) else wald
        parts: dict[str, Part] = {
            "call": Language(fit.call),
            "residuals": lambda: fit.by_row(fit.scaled_residuals),
            "coefficients": CoefficientTable.of(self.estimates, self.df).to_value(),
            "sigma": fit.sigma,
            "df": np.array([fit.stage.rank, self.df, fit.stage.rank], dtype=np.float64),
            "r.squared": fit.r_squared,
            "adj.r.squared": fit.adjusted(fit.r_squared),
            "waldtest": np.array(wald) if test.df_model else None,
            "vcov": self.estimates.covariance_value(),
            "diagnostics": self.diagnostics,
        }
        return Record(self, present(parts), ["summary.ivreg"])
